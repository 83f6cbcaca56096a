"""Turns a webMUSHRA config into an experiment file."""
