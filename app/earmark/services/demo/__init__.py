"""Ready experiments on bundled speech, with simulated listeners."""
