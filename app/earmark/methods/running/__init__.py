"""What the methods share to run a test: settings, trials, their order and quality control."""
