"""Metrics that need the text of the utterance."""
