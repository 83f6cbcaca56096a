"""Holm's (1979) correction for testing several pairs."""

from collections.abc import Sequence


def holm(p_values: Sequence[float | None], *, family: int = 0) -> list[float | None]:
    """Missing values stay missing, and do not count. `family`: how many tests these were picked from."""
    ordered = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    tests = max(family, len(ordered))
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, at) in enumerate(ordered):
        adjusted[at] = highest = min(1.0, max(highest, (tests - rank) * p))
    return adjusted
