"""How an experiment is scored. These settings change nothing that listeners hear, so they are never fixed."""

from pydantic import BaseModel, ConfigDict, field_validator

from earmark.metrics.options import DIGEST_LENGTH, Alignment, Options, Tracker
from earmark.metrics.registry import metric_names

_DEFAULTS = Options()


class ScoreSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    metrics: list[str] | None = None  # names or sets; None takes the defaults, and [] scores nothing
    auto_events: bool = False  # where no labels have been uploaded
    sweep: bool = False
    f0: Tracker = "swipe"
    f0_floor: float = _DEFAULTS.f0_floor
    f0_ceiling: float = _DEFAULTS.f0_ceiling
    align: Alignment = _DEFAULTS.align
    ms_per_hz: float = _DEFAULTS.ms_per_hz
    max_distance: float = _DEFAULTS.max_distance
    point_ms: float = _DEFAULTS.point_ms
    inversion: str | None = None  # a model's id

    @field_validator("metrics", mode="before")
    @classmethod
    def _split_at_commas(cls, names: object) -> object:
        return names.split(",") if isinstance(names, str) else names

    @field_validator("metrics")
    @classmethod
    def _lower_case(cls, names: list[str] | None) -> list[str] | None:
        return names and list(dict.fromkeys(name.strip().lower() for name in names))

    def check(self) -> None:
        """Raises BadInput. Stored settings are not checked again: a plug-in may have been removed since."""
        self.options()
        if self.metrics:
            metric_names(self.metrics)

    def options(self, *, labelled: bool = False, model_digest: str = "", measured: bool = False) -> Options:
        return Options(
            **self.model_dump(exclude={"metrics", "auto_events", "inversion"}),
            events="labels" if labelled else "auto" if self.auto_events else None,
            inversion=model_digest[:DIGEST_LENGTH] or None,
            ema=measured and bool(model_digest),
        )
