"""A small multilayer perceptron, fitted by least squares with AdamW (Loshchilov and Hutter 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from earmark.dsp.arrays import Singles

_UNITS = 256
_HIDDEN = (_UNITS, _UNITS)

_BATCH = 128
_EPOCHS = 12
_LEAST_STEPS, _MOST_STEPS = 100, 12_000
_WARM_UP_STEPS = 30
_LEARNING_RATE = 0.004
_DECAY = 3.0  # of the weights over the whole run, so that more data is held back less
_INPUT_NOISE = 0.4
_DROPOUT = 0.1
_NOISE_ROWS = 4096  # drawn once: fresh noise would cost as much as the rest of a step


@dataclass(frozen=True)
class Perceptron:
    layers: Sequence[Singles]  # (inputs + 1) x outputs; the last row is the bias

    @classmethod
    def fit(cls, inputs: Singles, targets: Singles, *, seed: int) -> Self:
        """For inputs and targets of about unit variance."""
        rng = np.random.default_rng(seed)
        sizes = pairwise([inputs.shape[1], *_HIDDEN, targets.shape[1]])
        network = cls([rng.standard_normal((m + 1, n), np.float32) * m**-0.5 for m, n in sizes])
        means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
        noise = _INPUT_NOISE * rng.standard_normal((_NOISE_ROWS, inputs.shape[1]), np.float32)
        kept = (rng.random((_NOISE_ROWS, _UNITS), np.float32) > _DROPOUT).astype(np.float32)
        kept /= 1 - _DROPOUT
        steps = min(max(_EPOCHS * len(inputs) // _BATCH, _LEAST_STEPS), _MOST_STEPS)
        for step in range(steps):
            batch = rng.integers(len(inputs), size=_BATCH)
            noisy = inputs[batch] + noise[rng.integers(_NOISE_ROWS, size=_BATCH)]
            pace = min((step + 1) / _WARM_UP_STEPS, 1) * (1 - step / steps)
            dropout = kept[rng.integers(_NOISE_ROWS, size=(len(_HIDDEN), _BATCH))]
            gradients = network.gradients(noisy, targets[batch], dropout)
            for layer, gradient, mean, square in zip(network.layers, gradients, means, squares, strict=True):
                gradient += 1e-12  # a dead unit's averages would decay into subnormals, which are slow
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                layer *= 1 - pace * _DECAY / steps
                layer -= pace * _LEARNING_RATE * mean / (np.sqrt(square) + 1e-8)
        return network

    def predict(self, inputs: Singles) -> Singles:
        return self._activations(inputs, np.ones(len(self.layers) - 1, np.float32))[-1]

    def gradients(self, inputs: Singles, targets: Singles, dropout: Singles) -> list[Singles]:
        """Of half the squared error, averaged over the rows. `dropout` scales each hidden layer's units."""
        *activations, outputs = self._activations(inputs, dropout)
        error = (outputs - targets) / len(inputs)
        gradients: list[Singles] = []
        for depth, below in reversed(list(enumerate(activations))):
            gradients.insert(0, np.vstack([below.T @ error, error.sum(axis=0)]))
            if depth:
                error = (error @ self.layers[depth][:-1].T) * (below > 0) * dropout[depth - 1]
        return gradients

    def _activations(self, inputs: Singles, dropout: Singles) -> list[Singles]:
        *hidden, last = self.layers
        activations = [inputs]
        for layer, scale in zip(hidden, dropout, strict=True):
            activations.append(np.maximum(activations[-1] @ layer[:-1] + layer[-1], 0) * scale)
        return [*activations, activations[-1] @ last[:-1] + last[-1]]
