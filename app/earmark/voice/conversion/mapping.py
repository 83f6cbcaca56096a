"""What a conversion method provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

from earmark.dsp.arrays import Floats
from earmark.voice.conversion.mixture import Mixture

Shapes = Mapping[str, tuple[int, ...]]


@dataclass(frozen=True)
class CepstralMap(ABC):
    """From the source's cepstra to the target's. Any field that a method adds is an array."""

    name: ClassVar[str]
    shapes: ClassVar[Shapes]  # of each array, for one component

    mixture: Mixture

    @classmethod
    @abstractmethod
    def fit(cls, source: Floats, target: Floats, mixtures: int, previous: Self | None) -> Self:
        """From aligned frames with deltas. `previous` was fitted to an earlier alignment."""

    @abstractmethod
    def convert(self, cepstra: Floats) -> Floats:
        """A whole utterance, without deltas."""

    def arrays(self) -> dict[str, Floats]:
        return vars(self.mixture) | {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        mixture = Mixture(*(arrays[field.name] for field in fields(Mixture)))
        return cls(mixture, *(arrays[field.name] for field in fields(cls)[1:]))
