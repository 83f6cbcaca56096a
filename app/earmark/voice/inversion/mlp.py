"""The default inverter: the mean of several perceptrons whose input is the 100 ms either side of each frame.

Each is trained without one fold of the sentences, so the same networks give the held-out estimates.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.dsp.arrays import Floats, Singles
from earmark.voice.inversion.frames import CEPSTRA, Frames, Utterance
from earmark.voice.inversion.inverter import Arrays, Fold, stored
from earmark.voice.inversion.perceptron import Perceptron

_REACH = 10  # frames either side
_SHAPES = 5  # cosines that describe each coefficient's course over that window
_INPUTS = CEPSTRA * _SHAPES
_LEAST_SD = 1e-3


@dataclass(frozen=True)
class Mlp:
    networks: Sequence[Perceptron]  # from `_context` to mm

    @classmethod
    def train(
        cls, utterances: Sequence[Utterance], folds: Sequence[Fold], step: Callable[[], None]
    ) -> tuple[Self, list[Floats]]:
        networks, estimates = [], []
        for seed, fold in enumerate(folds):
            networks.append(_fit(fold.training, seed))
            estimates += [cls(networks[-1:]).invert(one.frames) for one in fold.held_out]
            step()
        return cls(networks), estimates

    @classmethod
    def load(cls, arrays: Arrays, channels: int) -> Self:
        first = stored(arrays, "layer_0", None, _INPUTS + 1, None)
        second = stored(arrays, "layer_1", len(first), first.shape[2] + 1, None)
        last = stored(arrays, "layer_2", len(first), second.shape[2] + 1, channels)
        stacks = [stack.astype(np.float32) for stack in (first, second, last)]
        return cls([Perceptron(layers) for layers in zip(*stacks, strict=True)])

    def arrays(self) -> Arrays:
        stacks = zip(*(network.layers for network in self.networks), strict=True)
        return {f"layer_{depth}": np.array(stack) for depth, stack in enumerate(stacks)}

    def invert(self, frames: Frames) -> Floats:
        inputs = _context(frames)
        return np.asarray(np.mean([net.predict(inputs) for net in self.networks], axis=0, dtype=np.float64))


def _fit(utterances: Sequence[Utterance], seed: int) -> Perceptron:
    inputs = np.concatenate([_context(one.frames)[one.known] for one in utterances])
    positions = np.concatenate([one.positions[one.known] for one in utterances])
    # Half-way to unit variance: the weak coefficients, which hold more noise, stay weaker.
    spread = np.maximum(inputs.std(axis=0), _LEAST_SD)
    scale = np.sqrt(spread * spread.mean())
    inputs /= scale
    mean, sd = positions.mean(axis=0), np.maximum(positions.std(axis=0), _LEAST_SD)
    network = Perceptron.fit(inputs, ((positions - mean) / sd).astype(np.float32), seed=seed)
    first, *_, last = network.layers
    first[:-1] /= scale[:, None]
    last *= sd
    last[-1] += mean
    return network


def _context(frames: Frames) -> Singles:
    width = 2 * _REACH + 1
    cosines = np.cos(np.pi / width * np.outer(np.arange(width) + 0.5, np.arange(_SHAPES)))
    shapes = (cosines * np.hanning(width + 2)[1:-1, None]).astype(np.float32)
    padded = np.pad(frames.cepstra, ((_REACH, _REACH), (0, 0)), mode="edge")
    return np.asarray(sliding_window_view(padded, width, axis=0) @ shapes).reshape(-1, _INPUTS)
