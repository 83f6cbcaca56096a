"""Damages valid input at random, and looks for crashes and hangs."""
