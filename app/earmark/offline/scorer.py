"""`earmark.Scorer`: scores one clip at a time in the caller's process, as a training loop needs."""

import hashlib
import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge, file_errors
from earmark.formats.audio.decoding import MAX_RATE, MAX_SECONDS, MIN_RATE, Audio, read_audio
from earmark.metrics.engine import Engine, Request
from earmark.metrics.options import Options
from earmark.metrics.recording import Source
from earmark.metrics.registry import EVERY_INPUT, choose_metrics, metric_names
from earmark.metrics.table import ScoreRow
from earmark.offline.preparing import check_packages, prepare, with_languages
from earmark.offline.scoring import Setup

AudioLike = str | os.PathLike[str] | tuple[Any, Any]  # a path, or (samples, rate)


class Scorer:
    """Keeps its models, and up to about `cache_mb` of analysed references and prompts, between calls.

    Options are named as in `earmark score`. Without `metrics`, each call gives whatever its inputs allow.

    >>> import numpy as np
    >>> tone = 0.5 * np.sin(2 * np.pi * 200 * np.arange(16_000) / 16_000)
    >>> scorer = Scorer(metrics="mcd,duration")
    >>> scores = scorer.score((tone, 16_000), reference=(tone, 16_000))
    >>> scores["mcd"], scores["duration"]
    (0.0, 1.0)
    """

    def __init__(
        self,
        *,
        metrics: str | Iterable[str] | None = None,
        language: str | None = None,
        cache_mb: float = 256,
        **options: Any,
    ) -> None:
        if options.get("ema") or options.get("labels") not in (None, "auto") or options.get("f0") == "given":
            raise BadInput("a Scorer reads audio only; for files of labels, F0 or EMA, use earmark.score")
        setup = Setup.of(**options)
        self._names = metric_names("all" if metrics is None else metrics)
        self._language = language
        # Whatever can fail should do so before training starts.
        check_packages(every := choose_metrics(self._names, setup.options, inputs=EVERY_INPUT))
        self._engine = Engine(
            prepare(every, setup.options).options, inverter=setup.inverter, cache_mb=cache_mb
        )

    def score(
        self,
        audio: AudioLike,
        reference: AudioLike | None = None,
        text: str | None = None,
        prompt: AudioLike | None = None,
        *,
        language: str | None = None,
    ) -> ScoreRow:
        """A row of scores.csv without `system` and `utterance`. An undefined score is None: see `note`.

        Audio is a path, or `(samples, rate)` with a numpy array or a torch tensor, mono or stereo.
        """
        if not isinstance(text, str | None):
            raise BadInput(f"the text must be a string, not {type(text).__name__}")
        request = Request(
            _Input.of(audio, "the audio"),
            None if reference is None else _Input.of(reference, "the reference"),
            None if prompt is None else _Input.of(prompt, "the prompt"),
            text,
            language or self._language,
        )
        # An empty text is an utterance without one, and not a forgotten argument.
        inputs = request.at_hand if text is None else {"text", *request.at_hand}
        metrics = choose_metrics(self._names, self._engine.options, inputs=inputs, default="all")
        [request] = with_languages([request], metrics)
        if not language:  # detected once, from the first text
            self._language = request.language
        return self._engine.score_one(request, metrics)


@dataclass(frozen=True)
class _Input:
    identity: Hashable  # changes with the content, so that a reused path or buffer is analysed again
    content: Path | Audio = field(compare=False)

    @classmethod
    def of(cls, audio: AudioLike, name: str) -> "_Input":
        if not isinstance(audio, str | os.PathLike):
            decoded = audio_of(audio, name)
            digest = hashlib.sha256(decoded.samples.data).digest()
            return cls((digest, decoded.samples.shape, decoded.rate), decoded)
        with file_errors(audio):
            stat = (path := Path(audio)).stat()
        return cls((path.absolute(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns), path)

    def read(self, options: Options) -> Source:
        return Source(read_audio(self.content) if isinstance(self.content, Path) else self.content)


def audio_of(audio: Any, name: str) -> Audio:
    """A copy of `(samples, rate)`. `name` is for the error messages."""
    if not (isinstance(audio, tuple | list) and len(audio) == 2):
        raise BadInput(f"{name} must be a path or (samples, rate), not {type(audio).__name__}")
    samples, rate = (_array(part, name) for part in audio)
    if rate.size != 1 or not MIN_RATE <= rate.item() <= MAX_RATE or rate.item() % 1:
        raise BadInput(f"{name}: in (samples, rate), the rate is second, in whole Hz from 1000 to 384000")
    samples = _frames_by_channels(samples, name)
    if len(samples) > MAX_SECONDS * rate.item():
        raise TooLarge(f"{name}: longer than the limit of {MAX_SECONDS} s")
    return Audio(_full_scale_floats(samples, name), int(rate.item()))


def _array(values: Any, name: str) -> NDArray[Any]:
    if hasattr(values, "detach"):  # a torch tensor, which may need gradients, be on a GPU, or be bfloat16
        values = values.detach().cpu()
        values = (values.float() if values.is_floating_point() else values).numpy()
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise BadInput(
            f"{name}: the samples must be one array or tensor; score one clip at a time"
        ) from error
    if array.dtype.kind not in "fiu":
        raise BadInput(f"{name}: (samples, rate) must be real numbers, not {array.dtype}")
    return array


def _frames_by_channels(samples: NDArray[Any], name: str) -> NDArray[Any]:
    """More than two channels are refused: they cannot be told from a batch of clips."""
    if samples.size <= 1:
        raise BadInput(f"{name} holds no samples")
    shape = samples.shape
    while samples.ndim > 2 and len(samples) == 1:
        samples = samples[0]
    if samples.ndim == 1:
        return samples[:, None]
    if samples.ndim == 2 and min(samples.shape) <= 2 < max(samples.shape):
        return samples if samples.shape[1] <= 2 else samples.T
    raise BadInput(
        f"{name} has the shape {shape}; give one clip, as (frames,), or as (channels, frames) or "
        "(frames, channels) with one or two channels"
    )


def _full_scale_floats(samples: NDArray[Any], name: str) -> NDArray[np.float32]:
    if samples.dtype.kind == "f":
        if not np.abs(samples).max().item() <= 2**32:
            raise BadInput(f"{name}: some samples are NaN, infinite or absurdly large")
        return np.array(samples, np.float32, order="C")
    if samples.dtype.itemsize > 4:
        raise BadInput(f"{name}: the full scale of {samples.dtype} is not known; give int16, int32 or floats")
    half_range = 2 ** (8 * samples.dtype.itemsize - 1)
    silence = half_range if samples.dtype.kind == "u" else 0
    return np.array((samples.astype(np.float64) - silence) / half_range, np.float32, order="C")
