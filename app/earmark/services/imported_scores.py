"""Scores that came in an archive count for that experiment alone.

All experiments share the scores of a pair of files, and anyone can write an archive. So imported
scores are stored under recipes that only their own experiment looks for.
"""


def imported_prefix(experiment_id: str) -> str:
    """What those recipes start with."""
    return f"imported {experiment_id}|"
