"""Resynthesis, voice conversion and acoustic-to-articulatory inversion."""
