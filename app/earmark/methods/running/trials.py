"""What a test is made of, before anyone answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from earmark.errors import Conflict
from earmark.formats.names import in_order

Answer = int | float | str


class Kind(StrEnum):
    """What a step of a listener's test is for, in the order that they come. The values are stored."""

    BEFORE = "before"  # a question about the listener
    VOLUME = "volume"
    HEADPHONES = "headphones"
    EXAMPLE = "example"
    PRACTICE = "practice"
    SCORED = "scored"
    GOLD = "gold"  # a trial whose right answer is known
    TRAP = "trap"  # a trial that says what to answer
    AFTER = "after"  # a closing question


@dataclass(frozen=True)
class Grid:
    """The stimuli that exist."""

    utterances: Mapping[str, frozenset[str]]  # by system
    reference: str | None
    reference_rate: int = 48_000  # of its narrowest clip

    @property
    def systems(self) -> list[str]:
        return in_order(self.utterances)

    @property
    def others(self) -> list[str]:
        return [system for system in self.systems if system != self.reference]

    def shared(self, *systems: str) -> list[str]:
        """The utterances that all these systems have."""
        return in_order(frozenset.intersection(*(self.utterances[system] for system in systems)))

    def single(self, systems: Sequence[str]) -> list["Item"]:
        return [Item((system,), utterance) for system in systems for utterance in self.shared(system)]

    def against_reference(self, *, itself: bool = False) -> list["Item"]:
        """The stimuli whose utterance the reference has too."""
        recorded = self.utterances[self.required_reference()]
        return [i for i in self.single(self.systems if itself else self.others) if i.utterance in recorded]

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
    effect: str = ""  # see dsp.effects
    utterance: str = ""  # if it is not the trial's
    first: bool = False  # it must be heard before the others
    shared: bool = False  # one button serves the whole page


@dataclass(frozen=True)
class Choice:
    value: Answer
    label: str = ""


class Expected(NamedTuple):
    answer: Answer
    tolerance: float = 0
    told: bool = False  # the page says what to answer


@dataclass(frozen=True)
class Gold:
    clips: Sequence[Clip]
    expected: Expected


@dataclass(frozen=True)
class Example:
    utterance: str
    clips: Sequence[Clip]
    score: Answer | None


@dataclass(frozen=True)
class Trial:
    """An item as one listener meets it."""

    item: Item
    side: int  # +1 as the item has its systems, -1 swapped
    clips: Sequence[Clip]
