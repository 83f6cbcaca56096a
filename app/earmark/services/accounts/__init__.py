"""Experimenters, their passwords and their tokens."""
