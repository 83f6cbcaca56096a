"""How an experiment is scored. Listeners hear none of this, so these settings can change at any time."""

from collections.abc import Collection
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from earmark.errors import BadInput
from earmark.metrics import Metric
from earmark.metrics.options import DIGEST_LENGTH, Alignment, Options, Tracker
from earmark.metrics.registry import EVERY_INPUT, metric_names, model_names, possible_metrics
from earmark.pretrained import DEFAULT_MODELS, RESEMBLYZER, WHISPER
from earmark.settings import Settings

_DEFAULTS = Options()
_Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class ScoreSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    metrics: list[str] | None = Field(
        None,
        description="The metrics to compute, or the sets `all`, `paired`, `tts` and `codec`. An empty list "
        "scores nothing. The default is `all`, or `paired` if there is a reference but no text or prompt.",
    )
    asr: _Name = Field(WHISPER, description="The recogniser for `wer` and `cer`, among the allowed models.")
    speaker_model: _Name = Field(RESEMBLYZER, description="The model for `speaker_similarity`.")
    language: _Name | None = Field(
        None, description="Of utterances that have none. By default it is detected."
    )
    auto_events: bool = Field(False, description="Without labels, take rises and falls as the pitch events.")
    sweep: bool = Field(False, description="Also score tangent and warp at seven values of `ms_per_hz`.")
    f0: Tracker = Field("swipe", description="The F0 tracker.")
    f0_floor: float = Field(_DEFAULTS.f0_floor, description="The lowest F0 to track, in Hz.")
    f0_ceiling: float = Field(_DEFAULTS.f0_ceiling, description="The highest F0 to track, in Hz.")
    align: Alignment = Field(_DEFAULTS.align, description="How the two F0 contours are aligned in time.")
    ms_per_hz: float = Field(_DEFAULTS.ms_per_hz, description="For tangent and warp: the ms that equal 1 Hz.")
    max_distance: float = Field(_DEFAULTS.max_distance, description="Tangent and warp drop larger distances.")
    point_ms: float = Field(_DEFAULTS.point_ms, description="The ms that a point label covers on each side.")
    inversion: str | None = Field(None, description="The id of an inversion model, for Estimation Error.")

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

    @property
    def model_metrics(self) -> list[Metric]:
        """Those of the chosen metrics that only a worker with earmark[models] can compute."""
        return [m for m in possible_metrics(self.metrics, self.options(), inputs=EVERY_INPUT) if m.packages]

    def options(self, *, labelled: bool = False, model_digest: str = "", measured: bool = False) -> Options:
        return Options(
            **self.model_dump(exclude={"metrics", "language", "auto_events", "inversion"}),
            events="labels" if labelled else "auto" if self.auto_events else None,
            inversion=model_digest[:DIGEST_LENGTH] or None,
            ema=measured and bool(model_digest),
        )


def allowed_models(settings: Settings) -> list[str]:
    if settings.models is None:
        return list(DEFAULT_MODELS)
    return [name.strip() for name in settings.models.split(",") if name.strip()]


def require_allowed(metrics: Collection[Metric], options: Options, settings: Settings) -> None:
    allowed = allowed_models(settings)
    if refused := model_names(metrics, options) - {*allowed}:
        raise BadInput(
            f"this installation does not allow the model {min(refused)}. Its owner lists the models in "
            f"EARMARK_MODELS, which allows {', '.join(allowed) or 'none'}"
        )
