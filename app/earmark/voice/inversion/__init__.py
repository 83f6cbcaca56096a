"""Acoustic-to-articulatory inversion, and the measures built on it."""

INVERTERS = ("mlp", "gsc")  # the default first
