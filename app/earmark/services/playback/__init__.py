"""The level and format in which listeners hear a clip."""
