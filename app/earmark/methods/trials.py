"""What a test is made of, before anyone answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from earmark.errors import Conflict
from earmark.formats.names import in_order

Answer = int | str


@dataclass(frozen=True)
class Grid:
    """The stimuli that exist."""

    utterances: Mapping[str, frozenset[str]]  # by system
    reference: str | None

    @property
    def systems(self) -> list[str]:
        return in_order(self.utterances)

    @property
    def others(self) -> list[str]:
        return [system for system in self.systems if system != self.reference]

    def shared(self, *systems: str) -> list[str]:
        """The utterances that all these systems have."""
        return in_order(frozenset.intersection(*(self.utterances[system] for system in systems)))

    def required_reference(self) -> str:
        if self.reference is None:
            raise Conflict("this test needs a reference: name one, or call a system `reference`")
        return self.reference


@dataclass(frozen=True)
class Item:
    """Something to be rated. Items of the same systems share out a listener's trials."""

    systems: tuple[str, ...]
    utterance: str
    control: bool = False  # every listener gets it


@dataclass(frozen=True)
class Clip:
    label: str  # on its button
    system: str


@dataclass(frozen=True)
class Choice:
    value: Answer
    label: str = ""


@dataclass(frozen=True)
class Example:
    item: Item
    score: Answer | None


@dataclass(frozen=True)
class Trial:
    """An item as one listener meets it."""

    item: Item
    side: int  # +1 as the item has its systems, -1 swapped
    clips: Sequence[Clip]
