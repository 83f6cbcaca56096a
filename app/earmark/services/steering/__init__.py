"""Steers open tests by their ratings: chooses pairs, takes the planned looks, and closes them."""
