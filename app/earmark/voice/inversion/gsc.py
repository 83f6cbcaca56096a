"""The poster's inverter: the mean position of the acoustically nearest training frames, by 1 / distance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from earmark.dsp.arrays import Floats, Singles
from earmark.dsp.neighbours import Neighbours
from earmark.dsp.spectral.spectra import blocks
from earmark.voice.inversion.accuracy import rmse_by_channel
from earmark.voice.inversion.frames import MFCCS, Frames, Utterance
from earmark.voice.inversion.inverter import Arrays, Fold, stored
from earmark.voice.inversion.smoothing import tune_smoothing

_COUNTS = (2, 5, 10, 20, 50, 200)
_LEAST_DISTANCE = 1e-6
_BLOCK_FRAMES = 1024


@dataclass(frozen=True)
class Gsc:
    mfccs: Singles
    positions: Singles
    count: int  # of neighbours, L

    @classmethod
    def train(
        cls, utterances: Sequence[Utterance], folds: Sequence[Fold], step: Callable[[], None]
    ) -> tuple[Self, list[Floats]]:
        tried = []
        for fold in folds:
            widest = cls.of(fold.training, max(_COUNTS))
            tried += [widest._means(utterance.frames, _COUNTS) for utterance in fold.held_out]
            step()
        estimates = {count: [means[at] for means in tried] for at, count in enumerate(_COUNTS)}
        measured = [utterance.positions for fold in folds for utterance in fold.held_out]

        def error(count: int) -> float:
            smoothing = tune_smoothing(estimates[count], measured)
            return float(rmse_by_channel([*map(smoothing.apply, estimates[count])], measured).mean())

        best = min(_COUNTS, key=error)
        return cls.of(utterances, best), estimates[best]

    @classmethod
    def of(cls, utterances: Sequence[Utterance], count: int) -> Self:
        mfccs = np.concatenate([one.frames.mfccs[one.known] for one in utterances])
        positions = np.concatenate([one.positions[one.known] for one in utterances], dtype=np.float32)
        return cls(mfccs, positions, count)

    @classmethod
    def load(cls, arrays: Arrays, channels: int) -> Self:
        mfccs = stored(arrays, "mfccs", None, MFCCS).astype(np.float32)
        positions = stored(arrays, "positions", len(mfccs), channels).astype(np.float32)
        if not 1 <= (count := int(stored(arrays, "neighbours"))) <= max(_COUNTS):
            raise ValueError(f"it asks for {count} neighbours")
        return cls(mfccs, positions, count)

    def arrays(self) -> Arrays:
        return {"mfccs": self.mfccs, "positions": self.positions, "neighbours": np.array(float(self.count))}

    def invert(self, frames: Frames) -> Floats:
        return self._means(frames, [self.count])[0]

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.mfccs, self.count)

    def _means(self, frames: Frames, counts: Sequence[int]) -> list[Floats]:
        parts = [self._block_means(frames.mfccs[b], counts) for b in blocks(len(frames.times), _BLOCK_FRAMES)]
        return list(np.concatenate(parts, axis=1))

    def _block_means(self, mfccs: Singles, counts: Sequence[int]) -> list[Floats]:
        indices, distances = self._neighbours.nearest(mfccs)
        weights = 1 / np.maximum(distances, _LEAST_DISTANCE, dtype=np.float64)
        return [
            np.einsum("fn,fnc->fc", weights[:, :count], self.positions[indices[:, :count]])
            / weights[:, :count].sum(axis=1, keepdims=True)
            for count in counts
        ]
