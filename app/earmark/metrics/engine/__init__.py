"""Runs the metrics on audio. Its modules load the native speech libraries."""
