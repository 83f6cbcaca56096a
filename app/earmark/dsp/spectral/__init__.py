"""Spectra, spectral envelopes and cepstra."""
