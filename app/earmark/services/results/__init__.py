"""What an experimenter gets back: progress, listeners, ratings and the report."""
