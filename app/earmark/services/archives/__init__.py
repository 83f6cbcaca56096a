"""Backups, and moving an experiment between installations."""
