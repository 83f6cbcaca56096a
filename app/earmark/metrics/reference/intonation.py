"""What the four metrics of Clark and Dusterhoff (1999) share: each comes whole, and on pitch events only."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.dsp.pitch.contours import Contours
from earmark.metrics.base import Metric, Score
from earmark.metrics.options import EVENT_SETTINGS, F0_SETTINGS, GEOMETRY_SETTINGS
from earmark.metrics.pair import Pair

SWEPT_MS_PER_HZ = (1, 2.5, 5, 10, 20, 40, 100)

Distances = Callable[[Contours, float], Floats]  # the second argument is ms per Hz


def contour_metric(name: str, title: str, measure: Callable[[Contours], Score], **rest: Any) -> Metric:
    return Metric(
        name, title, compute=lambda pair: measure(pair.contours), settings=F0_SETTINGS, needs=("f0",), **rest
    )


def whole_and_events(
    name: str, title: str, measure: Callable[[Contours], Score], **rest: Any
) -> tuple[Metric, Metric]:
    whole = contour_metric(name, title, measure, **rest)
    return whole, replace(_on_events(whole), compute=lambda pair: measure(pair.event_contours))


def geometric(name: str, title: str, distances: Distances, *, version: int) -> tuple[Metric, Metric]:
    """The RMS of distances in the plane of time and frequency."""

    def finish(metric: Metric, contours_of: Callable[[Pair], Contours]) -> Metric:
        swept = {f"{metric.name}@{weight:g}": weight for weight in SWEPT_MS_PER_HZ}

        def compute(pair: Pair) -> Score:
            contours, options = contours_of(pair), pair.options
            value, dropped = rms_within(distances(contours, options.ms_per_hz), options.max_distance)
            details: dict[str, float] = {f"{metric.name}_dropped": dropped}
            for column, weight in swept.items() if options.sweep else ():
                if (other := rms_within(distances(contours, weight), options.max_distance)[0]) is not None:
                    details[column] = other
            reason = f"every distance is above {options.max_distance:g}" if value is None else ""
            return Score(value, reason, details)

        return replace(
            metric, compute=compute, details=(f"{metric.name}_dropped",), sweep_columns=tuple(swept)
        )

    whole = Metric(name, title, version, lambda _: Score(None), GEOMETRY_SETTINGS, needs=("f0",))
    on_events = finish(_on_events(whole), lambda pair: pair.event_contours)
    return finish(whole, lambda pair: pair.contours), on_events


def rms_within(distances: Floats, max_distance: float) -> tuple[float | None, float]:
    """RMS of the distances up to a limit, and the share beyond it."""
    kept = distances[distances <= max_distance]
    return float(np.sqrt(np.mean(kept**2))) if len(kept) else None, 1 - len(kept) / len(distances)


def _on_events(whole: Metric) -> Metric:
    return replace(
        whole,
        name=f"{whole.name}_events",
        title=f"{whole.title}, on pitch events",
        settings=(*whole.settings, *EVENT_SETTINGS),
        needs=("f0", "events"),
    )
