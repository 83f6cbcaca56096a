"""The settings that the metrics share."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from earmark.errors import BadInput

Need = Literal["audio", "cepstra", "f0", "events", "inversion", "ema"]
Alignment = Literal["auto", "none", "dtw"]
Tracker = Literal["swipe", "dio", "harvest"]
F0Source = Literal[Tracker, "given"]

F0_SETTINGS = ("f0", "f0_floor", "f0_ceiling", "frame_ms", "align")
CLIP_F0_SETTINGS = ("tracker", "f0_floor", "f0_ceiling")
GEOMETRY_SETTINGS = (*F0_SETTINGS, "ms_per_hz", "max_distance")
EVENT_SETTINGS = ("events", "tier", "point_ms")
DIGEST_LENGTH = 12


@dataclass(frozen=True)
class Options:
    preset: str | None = None
    f0: F0Source = "swipe"
    f0_floor: float = 60
    f0_ceiling: float = 600
    frame_ms: float | None = None  # of files that hold no times
    cepstra_width: int | None = None
    align: Alignment = "auto"
    ms_per_hz: float = 10
    max_distance: float = 100
    sweep: bool = False
    events: Literal["auto", "labels"] | None = None
    tier: str | None = None
    point_ms: float = 100
    inversion: str | None = None  # the start of the model's SHA-256
    ema: bool = False
    asr: str | None = None  # a name on the hub, or a path; None is the metric's own default
    speaker_model: str | None = None
    device: str | None = None  # None is a GPU, if there is one

    @property
    def offers(self) -> set[Need]:
        """What these options give the metrics besides the files."""
        offered: dict[Need, object] = {
            "events": self.events,
            "inversion": self.inversion,
            "ema": self.inversion and self.ema,
        }
        return {need for need, value in offered.items() if value}

    def settings(self) -> dict[str, object]:
        """By the names that signatures use. `f0` covers both sides, and `tracker` the clip alone."""
        return vars(self) | {"tracker": self.f0}

    def __post_init__(self) -> None:
        if not (self.f0_floor >= 50 and 1.5 * self.f0_floor <= self.f0_ceiling <= 1500):
            raise BadInput(
                "the F0 range must lie within 50-1500 Hz, with a ceiling at least 1.5 times the floor; "
                "60-600 suits speech"
            )
        for name, choices in (("align", get_args(Alignment)), ("f0", get_args(F0Source))):
            if getattr(self, name) not in choices:
                raise BadInput(f"{name} is one of {', '.join(choices)}, not {getattr(self, name)!r}")
        if not (0.001 <= self.ms_per_hz < math.inf and self.max_distance > 0):
            raise BadInput("ms-per-hz and max-distance must be above 0; the paper has 10 and 100")
        if not 0 < self.point_ms <= 1000:
            raise BadInput("point-ms must be above 0 and at most 1000; 100 suits ToBI accents")
        if self.frame_ms is not None and not 0.5 <= self.frame_ms <= 100:
            raise BadInput("frame-ms must be 0.5-100; 5 and 10 are usual")
        if self.cepstra_width is not None and self.cepstra_width < 2:
            raise BadInput("cepstra-width counts c0 and the other coefficients of a frame, such as 40")
