"""The results table: a row for each system, and a column for each question and metric."""
