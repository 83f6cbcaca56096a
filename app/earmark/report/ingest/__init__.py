"""From tables to the ratings and scores that a report is made of."""
