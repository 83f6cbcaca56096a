"""Electromagnetic articulography: files and corpora."""
