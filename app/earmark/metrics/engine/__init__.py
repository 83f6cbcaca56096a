"""Runs the metrics on audio. Native code can crash a process, so the web process never runs them."""
