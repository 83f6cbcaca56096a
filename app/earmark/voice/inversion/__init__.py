"""Acoustic-to-articulatory inversion, and the measures built on it."""

INVERTERS = ("gsc",)  # the default first
