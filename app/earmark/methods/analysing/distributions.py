"""How each system's ratings are spread over the scale."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from earmark.formats.names import in_order
from earmark.methods.analysing.findings import Frequency, Rating

MOST_POINTS, _BANDS = 11, 5  # a finer scale's ratings are counted in bands


def distributions(systems: Mapping[str, Sequence[Rating]], scale: tuple[float, float]) -> list[Frequency]:
    low, high = scale
    counts = {system: Counter(rating.value for rating in systems[system]) for system in in_order(systems)}
    values = {float(value) for value in set(scale).union(*counts.values())}
    if high - low < MOST_POINTS and all(value.is_integer() for value in values):
        points = np.arange(low, high + 1)
        labels, edges = [f"{point:g}" for point in points], points[:-1] + 0.5
    else:
        ends = np.linspace(low, high, _BANDS + 1)
        labels, edges = [f"{start:g} to {end:g}" for start, end in pairwise(ends)], ends[1:-1]
        if max(values) > high:
            labels[-1] = f"{ends[-2]:g} or more"
    return [
        Frequency(system, label, int(n), float(n / own.total()))
        for system, own in counts.items()
        for label, n in zip(
            labels, np.bincount(np.digitize(list(own), edges), list(own.values()), len(labels)), strict=True
        )
    ]
