"""What a metric is, and the settings that all of them share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.errors import BadInput

if TYPE_CHECKING:
    from earmark.metrics.engine.pair import Pair

Alignment = Literal["auto", "none", "dtw"]
F0_SETTINGS = ("f0_floor", "f0_ceiling", "align")
GEOMETRY_SETTINGS = (*F0_SETTINGS, "ms_per_hz", "max_distance")


@dataclass(frozen=True)
class Options:
    f0_floor: float = 60
    f0_ceiling: float = 600
    align: Alignment = "auto"
    ms_per_hz: float = 10
    max_distance: float = 100

    def __post_init__(self) -> None:
        if not (self.f0_floor >= 50 and 1.5 * self.f0_floor <= self.f0_ceiling <= 1500):
            raise BadInput(
                "the F0 range must lie within 50-1500 Hz, with a ceiling at least 1.5 times the floor; "
                "60-600 suits speech"
            )
        if self.align not in {"auto", "none", "dtw"}:
            raise BadInput(f"align is auto, none or dtw, not {self.align!r}")
        if not (0 < self.ms_per_hz < np.inf and self.max_distance > 0):
            raise BadInput("ms-per-hz and max-distance must be above 0; the paper has 10 and 100")


@dataclass(frozen=True)
class Score:
    value: float | None
    reason: str = ""  # why there is no value
    details: Mapping[str, float | str] = field(default_factory=dict)  # further columns


@dataclass(frozen=True)
class Metric:
    """A module of this package that defines `METRIC` is a metric."""

    name: str
    title: str
    version: int  # raise it whenever the values change: stored scores are then computed again
    compute: Callable[["Pair"], Score]  # may raise Undefined
    settings: tuple[str, ...]  # the Options that the value depends on
    identical: float = 0  # a file against itself
    higher_is_closer: bool | None = False  # None: neither direction is
    details: tuple[str, ...] = ()

    def signature(self, options: Options) -> str:
        values = (getattr(options, name) for name in self.settings)
        shown = (value if isinstance(value, str) else f"{value:.12g}" for value in values)
        pairs = (f"{name}:{value}" for name, value in zip(self.settings, shown, strict=True))
        return "|".join([self.name, f"v{self.version}", *pairs])


def rms_within(distances: Floats, *, max_distance: float, dropped_column: str) -> Score:
    """RMS of the distances up to a limit, and the share beyond it."""
    kept = distances[distances <= max_distance]
    details = {dropped_column: 1 - len(kept) / len(distances)}
    if not len(kept):
        return Score(None, f"every distance is above {max_distance:g}", details)
    return Score(float(np.sqrt(np.mean(kept**2))), details=details)
