"""One clip to score, with its inputs named by their hashes, and the keys that its scores are stored under."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from earmark.metrics import Metric
from earmark.metrics.options import Options
from earmark.metrics.registry import EVERY_INPUT, possible_metrics
from earmark.storage.score_rows import text_digest


class State(StrEnum):
    WAITING = "waiting"
    PARTLY_FAILED = "partly failed"  # it waits for some metrics, and another has failed already
    DONE = "done"  # a score that is undefined, with its reason, is done too
    FAILED = "failed"  # a metric threw or crashed


class ScoreKey(NamedTuple):
    """The columns of `scores` that say what a score is of. Each is "" if the metric does not use it."""

    reference_audio: str
    test_audio: str
    key: str
    prompt_audio: str
    text_digest: str


@dataclass(frozen=True)
class Side:
    audio: str
    contour: str = ""
    labels: str = ""
    ema: str = ""
    model: str = ""


@dataclass(frozen=True)
class Text:
    """Where a text is stored. The text itself stays out of the job queue, which erasure does not clear."""

    experiment_id: str
    utterance: str
    digest: str


@dataclass(frozen=True)
class Task:
    test: Side
    reference: Side | None
    options: Options
    metrics: tuple[str, ...] = ("paired",)  # the default is what the jobs of 0.1.0 and 0.2.0 asked for
    prompt: Side | None = None
    text: Text | None = None
    language: str | None = None

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Task":
        """A queued job holds only plain values, so that it can still be read after a class is renamed."""
        types = {"test": Side, "reference": Side, "prompt": Side, "options": Options, "text": Text}
        parts = {name: make(**plain[name]) for name, make in types.items() if plain.get(name)}
        return cls(**{**plain, **parts, "metrics": tuple(plain.get("metrics", cls.metrics))})

    @property
    def at_hand(self) -> tuple[str, ...]:
        return tuple(name for name in EVERY_INPUT if getattr(self, name))

    @cached_property
    def keys(self) -> dict[str, ScoreKey]:
        """By metric, for those that can be computed."""
        found = {}
        for metric, signature, reads in _computable(self.metrics, self.options, self.at_hand):
            reference = self.reference if "reference" in reads else None
            prompt = self.prompt.audio if self.prompt and "prompt" in reads else ""
            text = self.text.digest if self.text and "text" in reads else ""
            parts = [signature]
            for need in metric.needs:
                if need == "f0":
                    parts += [reference.contour, self.test.contour] if reference else [self.test.contour]
                elif reference and need in ("events", "ema"):
                    parts.append(reference.labels if need == "events" else reference.ema)
            parts += filter(None, (prompt, text))
            if "language" in reads:
                parts.append(text_digest(self.language))
            against = reference.audio if reference else ""
            found[metric.name] = ScoreKey(against, self.test.audio, "|".join(parts), prompt, text)
        return found

    @cached_property
    def id(self) -> str:
        """The same wherever the same scores are wanted."""
        return hashlib.sha256(repr(sorted(map(tuple, self.keys.values()))).encode()).hexdigest()[:32]

    def chosen_metrics(self) -> list[Metric]:
        return [metric for metric, _, _ in _computable(self.metrics, self.options, self.at_hand)]

    @property
    def needs_models(self) -> bool:
        """Whether only a worker with earmark[models] can do it."""
        return any(metric.packages for metric in self.chosen_metrics())

    def only(self, metrics: tuple[str, ...]) -> "Task":
        return self if metrics == self.metrics else replace(self, metrics=metrics)


@lru_cache(256)
def _computable(
    names: tuple[str, ...], options: Options, at_hand: tuple[str, ...]
) -> list[tuple[Metric, str, set[str]]]:
    """Each metric with the start of its key, and the inputs that it reads."""
    found = []
    for metric in possible_metrics(names, options, inputs=at_hand):
        signature = metric.signature(options.settings())
        if options.sweep and metric.sweep_columns:
            signature += "|swept"
        found.append((metric, signature, metric.reads(at_hand)))
    return found
