"""Experiment files: their YAML, and the paths in them."""
