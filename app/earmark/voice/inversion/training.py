"""Trains a model, tuning it on sentences that are held out in turn."""

from collections.abc import Callable, Sequence

import numpy as np

from earmark.errors import BadInput
from earmark.formats.ema.corpus import MIN_SENTENCES
from earmark.formats.names import in_order
from earmark.voice.inversion.accuracy import accuracy
from earmark.voice.inversion.frames import Utterance, fingerprint
from earmark.voice.inversion.inverter import Fold
from earmark.voice.inversion.model import METHODS, Codebooks, Model
from earmark.voice.inversion.smoothing import FRAME_RATE, tune_smoothing

MIN_FRAMES = 200

_MOST_FOLDS = 6
_MOST_HELD_OUT_FRAMES = 30_000  # more would only slow the tuning


def train(
    utterances: Sequence[Utterance],
    channels: Sequence[str],
    method: str,
    *,
    progress: Callable[[float], None] = lambda share: None,
) -> Model:
    """Every utterance needs one measured frame at least."""
    sentences = in_order(one.sentence for one in utterances)
    n_frames = sum(int(one.known.sum()) for one in utterances)
    if len(sentences) < MIN_SENTENCES or n_frames < MIN_FRAMES:
        raise BadInput(
            f"too little data: {n_frames / FRAME_RATE:.1f} s of speech with EMA in {len(sentences)} "
            f"sentences; training needs {MIN_FRAMES // FRAME_RATE} s in {MIN_SENTENCES} at least"
        )
    folds = split_by_sentence(utterances)
    shares = iter(np.arange(1, len(folds) + 1) / (len(folds) + 1))
    inverter, rough = METHODS[method].train(utterances, folds, lambda: progress(next(shares)))
    measured = [one.positions for fold in folds for one in fold.held_out]
    smoothing = tune_smoothing(rough, measured)
    return Model(
        method,
        n_frames,
        len(sentences),
        accuracy(channels, [*map(smoothing.apply, rough)], measured),
        inverter,
        smoothing,
        Codebooks.fit(np.concatenate([one.frames.mfccs[one.known] for one in utterances])),
        Codebooks.fit(np.concatenate([one.positions[one.known] for one in utterances])),
        fingerprints=np.array([fingerprint(one.frames) for one in utterances]),
    )


def split_by_sentence(utterances: Sequence[Utterance]) -> list[Fold]:
    """No sentence is on both sides of a fold. In a large corpus only some are ever held out."""
    sentences = in_order(one.sentence for one in utterances)
    count = min(_MOST_FOLDS, len(sentences))
    frames = sum(len(one.positions) for one in utterances)
    stride = min(len(sentences), count * -(-frames // _MOST_HELD_OUT_FRAMES))
    return [
        Fold(
            [one for one in utterances if one.sentence not in held],
            [one for one in utterances if one.sentence in held],
        )
        for held in (set(sentences[start::stride]) for start in range(count))
    ]
