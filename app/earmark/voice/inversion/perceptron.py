"""A small multilayer perceptron, fitted by least squares with AdamW (Loshchilov and Hutter 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from earmark.dsp.arrays import Singles

HIDDEN = (256, 256)

_BATCH = 128
_EPOCHS = 14
_LEAST_STEPS, _MOST_STEPS = 120, 12_000
_WARM_UP_STEPS = 30
_LEARNING_RATE = 0.004
_DECAY = 3.0  # of the weights over the whole run, so that more data is held back less
_INPUT_NOISE = 0.5
_NOISE_ROWS = 4096  # drawn once: fresh noise would cost as much as the rest of a step


@dataclass(frozen=True)
class Perceptron:
    layers: Sequence[Singles]  # (inputs + 1) x outputs; the last row is the bias

    @classmethod
    def fit(cls, inputs: Singles, targets: Singles, *, seed: int) -> Self:
        """For inputs and targets of about unit variance."""
        rng = np.random.default_rng(seed)
        sizes = pairwise([inputs.shape[1], *HIDDEN, targets.shape[1]])
        network = cls([rng.standard_normal((m + 1, n), np.float32) * m**-0.5 for m, n in sizes])
        means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
        noise = _INPUT_NOISE * rng.standard_normal((_NOISE_ROWS, inputs.shape[1]), np.float32)
        steps = min(max(_EPOCHS * len(inputs) // _BATCH, _LEAST_STEPS), _MOST_STEPS)
        for step in range(steps):
            batch = rng.integers(len(inputs), size=_BATCH)
            noisy = inputs[batch] + noise[rng.integers(_NOISE_ROWS, size=_BATCH)]
            pace = min((step + 1) / _WARM_UP_STEPS, 1) * (1 - step / steps)
            gradients = network.gradients(noisy, targets[batch])
            for layer, gradient, mean, square in zip(network.layers, gradients, means, squares, strict=True):
                gradient += 1e-12  # a dead unit's averages would decay into subnormals, which are slow
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                layer *= 1 - pace * _DECAY / steps
                layer -= pace * _LEARNING_RATE * mean / (np.sqrt(square) + 1e-8)
        return network

    def predict(self, inputs: Singles) -> Singles:
        return self._activations(inputs)[-1]

    def gradients(self, inputs: Singles, targets: Singles) -> list[Singles]:
        """Of half the squared error, averaged over the rows."""
        *activations, outputs = self._activations(inputs)
        error = (outputs - targets) / len(inputs)
        gradients: list[Singles] = []
        for layer, below in zip(reversed(self.layers), reversed(activations), strict=True):
            gradients.insert(0, np.vstack([below.T @ error, error.sum(axis=0)]))
            if below is not inputs:
                error = (error @ layer[:-1].T) * (below > 0)
        return gradients

    def _activations(self, inputs: Singles) -> list[Singles]:
        activations = [inputs]
        for layer in self.layers:
            summed = activations[-1] @ layer[:-1] + layer[-1]
            activations.append(summed if layer is self.layers[-1] else np.maximum(summed, 0, out=summed))
        return activations
