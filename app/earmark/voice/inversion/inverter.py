"""What every method of inversion offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from earmark.dsp.arrays import Floats
from earmark.voice.inversion.frames import Frames, Utterance

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Fold:
    training: Sequence[Utterance]
    held_out: Sequence[Utterance]  # of other sentences


class Inverter(Protocol):
    """Maps each frame to positions. The model then smooths them."""

    @classmethod
    def train(
        cls, utterances: Sequence[Utterance], folds: Sequence[Fold], step: Callable[[], None]
    ) -> tuple[Self, list[Floats]]:
        """The inverter, and estimates for the folds' held-out utterances in turn, each made without its
        sentence. Calls `step` after each fold."""

    @classmethod
    def load(cls, arrays: Arrays, channels: int) -> Self:
        """Raises ValueError if the arrays do not fit together."""

    def arrays(self) -> Arrays: ...

    def invert(self, frames: Frames) -> Floats: ...


def stored(arrays: Arrays, name: str, *shape: int | None) -> NDArray[Any]:
    """An array of a model file, checked. None stands for any length but 0."""
    if (array := arrays.get(name)) is None:
        raise ValueError(f"it lacks the array {name}")
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not fits or not array.size or array.dtype.kind != "f":
        raise ValueError(f"the array {name} has the wrong shape or type")
    if not float(np.abs(array).max()) < 1e6:
        raise ValueError(f"the array {name} holds NaN, infinite or absurd values")
    return array
