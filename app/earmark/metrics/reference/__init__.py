"""Metrics that compare a clip with a reference recording of the same utterance."""
