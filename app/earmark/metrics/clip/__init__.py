"""Metrics that need only the clip. They describe it: no direction is better."""
