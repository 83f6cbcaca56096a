"""Runs metrics on clips, and signs each score. Native code can crash, so the web process never runs it."""

import copy
import math
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from earmark.errors import BadInput, Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.model import Model
from earmark.metrics.options import Options
from earmark.metrics.pair import Pair
from earmark.metrics.recording import Recording, Source
from earmark.metrics.reference import mcd
from earmark.metrics.registry import EVERY_INPUT
from earmark.metrics.table import ScoreRow, score_columns, score_row, without_inputs

if TYPE_CHECKING:
    from earmark.voice.inversion.model import Model as Inverter

TimeLimit = Callable[[float, int], AbstractContextManager[None]]  # given the seconds of audio, and the clips

_BATCHES_AT_ONCE = 4  # their clips are sorted by length together, so that a batch needs little padding
_ANALYSIS_BYTES_A_SECOND = 250_000  # the 16 kHz copy, the cepstra and the mel bands


class Readable(Protocol):
    """Audio that is read only when it is needed. It is hashable, and equal ones hold the same audio."""

    def read(self, options: Options, /) -> Source: ...


@dataclass(frozen=True)
class Request:
    """One clip to score, with whatever is known of its utterance."""

    test: Readable
    reference: Readable | None = None
    prompt: Readable | None = None
    text: str | None = None
    language: str | None = None
    is_reference: bool = False  # the clip is the reference itself, so there is none to compare it with

    @property
    def at_hand(self) -> set[str]:
        return {name for name in EVERY_INPUT if getattr(self, name)}


@dataclass
class Result:
    scores: dict[str, Score]
    pair: Pair | None = None  # None if the clip was not read
    errors: dict[str, BadInput] = field(default_factory=dict)  # by input; `test` is the clip


def requests_at_once(metrics: Sequence[Metric], device: str | None = None) -> int:
    """How many requests to give `Engine.score` in one call: they are all held in memory.

    On a CPU a batch may take a minute, and an interruption should not cost several.
    """
    batches = 1 if device == "cpu" else _BATCHES_AT_ONCE
    return max((batches * metric.model.batch_size for metric in metrics if metric.model), default=1)


class Engine:
    """Keeps the latest reference and prompt analysed, and earlier ones up to about `cache_mb`."""

    def __init__(
        self,
        options: Options,
        *,
        inverter: "Inverter | None" = None,
        cache_mb: float = 0,
        time_limit: TimeLimit = lambda seconds, clips: nullcontext(),
    ) -> None:
        self.options, self._inverter = options, inverter
        self._most_bytes, self._time_limit = cache_mb * 2**20, time_limit
        self._kept: dict[tuple[str, Readable], Recording] = {}  # the one used last is at the end
        self._kept_bytes = 0.0

    def score(self, requests: Sequence[Request], metrics: Sequence[Metric]) -> list[Result]:
        """An input that is missing or unreadable costs only the metrics that need it."""
        results = [self._read(request, metrics) for request in requests]
        for model in dict.fromkeys(metric.model for metric in metrics if metric.model):
            self._run_model(model, [metric for metric in metrics if metric.model is model], results)
        for result in results:
            if pair := result.pair:
                with self._time_limit(pair.seconds, 1):
                    waiting = [metric for metric in metrics if metric.name not in result.scores]
                    result.scores |= {metric.name: _signed_score(metric, pair) for metric in waiting}
                pair.declared = None
        return results

    def score_one(self, request: Request, metrics: Sequence[Metric]) -> ScoreRow:
        """A row without `system` and `utterance`. An unreadable input raises BadInput."""
        [result] = self.score([request], metrics)
        if result.errors:
            raise next(iter(result.errors.values()))
        row = score_row("", "", result.scores, score_columns(metrics, sweep=self.options.sweep))
        del row["system"], row["utterance"]
        return row

    def _read(self, request: Request, metrics: Sequence[Metric]) -> Result:
        """The result starts with the scores that cannot be computed."""
        at_hand = request.at_hand
        result = Result(without_inputs(metrics, at_hand, is_reference=request.is_reference))
        reads = {m.name: {"test", *m.reads(at_hand)} for m in metrics if m.name not in result.scores}
        recordings = {}
        for role in ("reference", "prompt", "test"):
            if readers := [name for name, roles in reads.items() if role in roles]:
                try:
                    with self._time_limit(0, 1):
                        recordings[role] = self._recording(role, request)
                except BadInput as error:
                    result.errors[role] = error
                    failures = dict.fromkeys(readers, Score(None, str(error), failed=True))
                    result.scores = failures | result.scores
        if test := recordings.pop("test", None):
            result.pair = Pair(test, recordings, request.text)
        return result

    def _clip(self, request: Request) -> Recording:
        if kept := self._kept.get(("reference", request.test)):
            clip = copy.copy(kept)  # shares the analyses
            clip.role, clip.outputs = "file", {}
        else:
            clip = Recording(request.test.read(self.options), self.options, role="file")
        clip.language = request.language
        return clip

    def _recording(self, role: str, request: Request) -> Recording:
        if role == "test":
            return self._clip(request)
        key = (role, getattr(request, role))
        if (recording := self._kept.pop(key, None)) is None:
            source = key[1].read(self.options)
            source = replace(source, inverter=source.inverter or self._inverter)
            recording = Recording(source, self.options, role=role)
            self._kept_bytes += _bytes(source)
        while self._kept and self._kept_bytes > self._most_bytes:
            oldest = next(iter(self._kept))
            if len(self._kept) == 1 and oldest[0] != role:
                break  # the latest reference and prompt both stay, however long they are
            self._kept_bytes -= _bytes(self._kept.pop(oldest).source)
        # A failure, such as a lack of memory, may not happen again.
        recording.outputs = {m: out for m, out in recording.outputs.items() if not isinstance(out, Exception)}
        self._kept[key] = recording
        return recording

    def _run_model(self, model: Model[Any, Any], users: Sequence[Metric], results: Sequence[Result]) -> None:
        """On each clip, reference and prompt that the metrics in `users` are going to read."""
        recordings: list[Recording] = []
        for result in results:
            for metric in users:
                if (pair := result.pair) and metric.name not in result.scores:
                    roles = sorted(metric.reads(pair.inputs) & pair.inputs.keys())
                    recordings += [pair.test, *(pair.inputs[role] for role in roles)]
        waiting = [recording for recording in dict.fromkeys(recordings) if model not in recording.outputs]
        waiting.sort(key=lambda recording: recording.source.seconds)
        try:
            if waiting:
                model.loaded(self.options)  # without a time limit: it may be a download
        except Exception as error:
            for recording in waiting:
                recording.outputs[model] = error
            return
        for start in range(0, len(waiting), model.batch_size):
            batch = waiting[start : start + model.batch_size]
            with self._time_limit(sum(recording.source.seconds for recording in batch), len(batch)):
                model.run_batch(batch)


def _bytes(source: Source) -> float:
    """An estimate, with its analyses. Audio is held as it was read, and again as mono."""
    audio_bytes = source.audio.samples.nbytes if source.audio else 0
    return 2 * audio_bytes + max(source.seconds, 1) * _ANALYSIS_BYTES_A_SECOND


def _signed_score(metric: Metric, pair: Pair) -> Score:
    pair.declared = metric.reads(pair.inputs)
    if metric is mcd.METRIC and pair.has_ready_cepstra:
        metric = mcd.FROM_READY_CEPSTRA
    score, settings = _measure(metric, pair), _applied_settings(pair, metric.inputs)
    if metric.model and not score.failed:
        settings |= metric.model.facts(pair.options)
    return replace(score, signature=metric.signature(settings))


def _measure(metric: Metric, pair: Pair) -> Score:
    try:
        score = metric.compute(pair)
        details = dict(score.details)
        if score.value is not None and not math.isfinite(score.value):
            return Score(None, "the result is not a finite number")
        if metric.aligns_f0:
            details["alignment"] = pair.contours.alignment
        if "events" in metric.needs:
            details["events"] = str(pair.options.events)
        return Score(None if score.value is None else float(score.value), score.reason, details)
    except Undefined as why:
        return Score(None, str(why))
    except BadInput as error:  # such as a model that cannot be fetched
        return Score(None, str(error), failed=True)
    except Exception as error:  # a fault in one metric, perhaps another package's, costs that one cell
        return Score(None, f"the metric failed ({type(error).__name__}: {error})", failed=True)


def _applied_settings(pair: Pair, inputs: Collection[str]) -> dict[str, object]:
    """The settings as they were used: the tracker and its range do not apply to imported contours."""
    options = pair.options
    sides = [pair.reference, pair.test] if "reference" in inputs else [pair.test]
    trackers = [options.f0 if side.source.contour is None else "given" for side in sides]
    applied = options.settings() | {"f0": "-".join(dict.fromkeys(trackers)), "tracker": trackers[-1]}
    if set(trackers) == {"given"}:
        applied |= {"f0_floor": None, "f0_ceiling": None}
    if options.events == "auto":
        applied |= {"tier": None, "point_ms": None}
    return applied
