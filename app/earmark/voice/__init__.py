"""Resynthesis of speech."""
