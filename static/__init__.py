"""Style sheets and ES modules, served as they are."""
