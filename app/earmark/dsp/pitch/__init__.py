"""F0 tracking and F0 contours."""
