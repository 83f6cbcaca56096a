"""The report: its model, plots and HTML."""
