"""Setting a test up: its settings, its audio and its state."""
