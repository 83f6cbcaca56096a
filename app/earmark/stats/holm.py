"""Holm's (1979) correction for testing several pairs."""

from collections.abc import Sequence


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Missing values stay missing, and do not count as tests."""
    ordered = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, at) in enumerate(ordered):
        adjusted[at] = highest = min(1.0, max(highest, (len(ordered) - rank) * p))
    return adjusted
