"""From users' files of ratings and scores to the typed records that a report is built from."""
