"""What a test is made of, before anyone answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from earmark.errors import Conflict
from earmark.formats.names import in_order
from earmark.methods.grouping import group_by

Answer = int | float | str
PROMPT = "(prompt)"  # stands in a system's place, for the prompt of an utterance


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
    """The stimuli that exist, and what is known about their utterances."""

    utterances: Mapping[str, frozenset[str]]  # by system
    reference: str | None
    reference_rate: int = 48_000  # of its narrowest clip
    texts: Mapping[str, str] = field(default_factory=dict)  # by utterance
    speakers: Mapping[str, str] = field(default_factory=dict)  # by utterance
    prompted: frozenset[str] = frozenset()  # the utterances whose prompt this test plays
    in_checks: frozenset[tuple[str, str]] = frozenset()  # of any test of the study: system and utterance

    @property
    def systems(self) -> list[str]:
        return in_order(self.utterances)

    @property
    def others(self) -> list[str]:
        return [system for system in self.systems if system != self.reference]

    @cached_property
    def recordings_by_speaker(self) -> dict[str | None, list[str]]:
        """The reference's utterances. None is the key of those whose speaker is not known."""
        return group_by(sorted(self.utterances.get(self.reference or "", ())), self.speakers.get)

    def has(self, system: str | None, utterance: str) -> bool:
        if system == PROMPT and utterance in self.prompted:
            return True
        return utterance in self.utterances.get(system or "", ())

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
    instructed: bool = False  # the page says what to answer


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
    text: str = ""  # of its utterance


class Step(NamedTuple):
    kind: Kind
    utterance: str = ""
    clips: Sequence[Clip] = ()
    item: Item | None = None  # of a scored trial
    side: int = 1
    expected: Expected | None = None
    rating: Answer | None = None  # an example's score
    page: int | None = None  # none for what is only played
    position: int = 1  # within its kind
    part: int = 0  # which of the questions about the stimulus
