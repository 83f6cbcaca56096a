"""A listener's pages as data. No system or file name appears in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from earmark.messages import Translator
from earmark.methods.running.attention import TRAP
from earmark.methods.running.scales import Asked, Input
from earmark.methods.running.trials import Answer, Clip, Expected, Kind
from earmark.services.listening.crowd import Ending
from earmark.services.listening.live import LiveRules

# Gold trials and traps must look like any other trial.
_STAGES: dict[str, str] = dict.fromkeys((Kind.SCORED, Kind.GOLD, Kind.TRAP), "test")
_SPEECH = (Kind.PRACTICE, "test")  # the stages that each test of a study has of its own


class Slot(NamedTuple):
    """Where a step stands in a listener's test."""

    id: int
    kind: str
    page: int | None
    position: int
    part: int
    test: int = 0  # its index among a study's tests

    @property
    def stage(self) -> str:
        return _STAGES.get(self.kind, self.kind)


class Content(NamedTuple):
    utterance: str
    clips: Sequence[Clip]
    expected: Expected | None
    rating: Answer | None
    comment: str | None
    seconds: float | None = None
    plays: Sequence[int] | None = None


@dataclass(frozen=True)
class Button:
    label: str
    url: str
    first: bool  # to be heard before the others
    shared: bool  # by the whole page


@dataclass(frozen=True)
class TrialView:
    id: int
    audio: list[Button]
    choices: list[Answer]  # none: the answer is typed
    rating: Answer | None
    practice: bool
    part: int  # above 0: a further question about the trial before it
    question: str
    input: Input
    labels: list[str]  # of the choices
    optional: bool  # "" is an answer too
    text: str | None  # of the utterance
    comment: str | None
    seconds: float | None  # as stored with the rating
    plays: Sequence[int] | None


@dataclass(frozen=True)
class Introduction:
    volume: list[Button]
    examples: list[TrialView]


@dataclass(frozen=True)
class PartView:
    """The part of a study that a page belongs to."""

    number: int  # in this listener's order, from 1
    total: int
    test: int  # in the study's own order, from 0
    begins: bool  # its instructions are due


@dataclass(frozen=True)
class Page:
    done: bool
    trials: list[TrialView]
    stage: str | None = None  # before, headphones, practice, test or after
    heading: str | None = None  # the question, if the stage has only one
    before: int = 0  # of the stage's trials (or pages, where a page is one sentence): on earlier pages,
    count: int = 0  # on this one,
    total: int = 0  # and in all
    last: bool = False
    next_audio: Sequence[str] = ()  # to load ahead
    introduction: Introduction | None = None
    ending: Ending | None = None
    number: int | None = None  # among all of the listener's pages, from 1
    sequence: int | None = None  # the server's clock, for those who say which page they have left
    part: PartView | None = None  # in a study, on the pages of practice and test


class Progress(NamedTuple):
    """How far a person has come, through all the tests of a study."""

    page: int | None  # the first with an unanswered trial
    reached: int
    sealed: bool
    screened: bool  # and so at the end


def page_to_show(listener: Progress, left: int | None, *, is_open: bool) -> int | None:
    """The first with an unanswered trial, or an answered one that they have not `left`. None: the end."""
    can_change = is_open and not listener.sealed and not listener.screened
    if left is None or left >= listener.reached or not can_change:
        return listener.page
    return min(listener.reached, listener.page or listener.reached)


class PendingPage:
    """Page `number`, until it has the contents that it `needs`."""

    def __init__(
        self,
        rules: LiveRules,
        slots: Sequence[Slot],
        number: int,
        audio_url: Callable[[int, int], str],
        *,
        begun: bool = False,
    ) -> None:
        self._slots, self._number, self._audio_url = slots, number, audio_url
        self._here, self._ahead = ([slot for slot in slots if slot.page == n] for n in (number, number + 1))
        first = self._here[0]
        self._test = rules.tests[first.test]
        self._own = [slot for slot in slots if slot.test == first.test] if rules.parts else slots
        self._method, self._design = self._test.experiment.method, self._test.experiment.design
        self._say = Translator(self._design.language, self._design.messages)
        self._played = [] if begun else self._played_before(first)
        self._part = self._part_view(first, begun) if rules.parts and first.stage in _SPEECH else None
        self.needs = [slot.id for slot in self._played + self._here + self._ahead]

    def filled(self, contents: dict[int, Content]) -> Page:
        here, ahead, played, number = self._here, self._ahead, self._played, self._number
        stage = here[0].stage
        pages = [slot.page or 0 for slot in self._own if slot.stage == stage and not slot.part]
        if self._method.layout == "switched":
            pages = list(set(pages))
        questions = {self._asked(slot).text for slot in here}
        volume, examples = ([s for s in played if s.kind == kind] for kind in (Kind.VOLUME, Kind.EXAMPLE))
        introduction = Introduction(
            [button for view in self._views(volume, contents) for button in view.audio],
            self._views(examples, contents),
        )
        return Page(
            done=False,
            trials=self._views(here, contents),
            stage=stage,
            heading=self._say(*questions) if len(questions) == 1 and contents[here[0].id].clips else None,
            before=sum(page < number for page in pages),
            count=pages.count(number),
            total=len(pages),
            last=not ahead,
            next_audio=[*dict.fromkeys(b.url for buttons in self._buttons(ahead, contents) for b in buttons)],
            introduction=introduction if played else None,
            number=number,
            part=self._part,
        )

    def _played_before(self, first: Slot) -> list[Slot]:
        """The volume check opens the first page with sound, and a test's examples its first with speech."""
        due = []
        for kind, slots, stages in (
            (Kind.VOLUME, self._slots, (Kind.HEADPHONES, *_SPEECH)),
            (Kind.EXAMPLE, self._own, _SPEECH),
        ):
            if _first_of(slots, stages) is first:
                due += [slot for slot in slots if slot.kind == kind]
        return due

    def _part_view(self, first: Slot, begun: bool) -> PartView:
        order = [*dict.fromkeys(slot.test for slot in self._slots if slot.stage in _SPEECH)]
        begins = not begun and _first_of(self._own, _SPEECH) is first
        return PartView(order.index(first.test) + 1, len(order), first.test, begins)

    def _asked(self, slot: Slot) -> Asked:
        return self._test.asked(slot.kind, slot.position, slot.part)

    def _buttons(self, slots: Sequence[Slot], contents: dict[int, Content]) -> list[list[Button]]:
        """What the page shows as one button has one URL, and is fetched once."""
        urls: dict[object, str] = {}
        return [
            [
                Button(
                    self._say(clip.label),
                    urls.setdefault(
                        clip if clip.shared else (slot.kind, slot.position, at), self._audio_url(slot.id, at)
                    ),
                    clip.first,
                    clip.shared,
                )
                for at, clip in enumerate(contents[slot.id].clips)
            ]
            for slot in slots
        ]

    def _views(self, slots: Sequence[Slot], contents: dict[int, Content]) -> list[TrialView]:
        return [
            self._view(slot, contents[slot.id], audio)
            for slot, audio in zip(slots, self._buttons(slots, contents), strict=True)
        ]

    def _view(self, slot: Slot, content: Content, audio: list[Button]) -> TrialView:
        asked = self._asked(slot)
        labels = [self._say(choice.label) for choice in asked.choices]
        question = self._say(asked.text)
        if content.expected and content.expected.instructed:
            answer = content.expected.answer
            label = labels[asked.values.index(answer)] if asked.input == "buttons" else ""
            named = (label or answer) if isinstance(answer, str) else f"{answer} {label}".strip()
            question = self._say(TRAP).replace("{answer}", named)
        return TrialView(
            slot.id,
            audio,
            asked.values,
            content.rating,
            slot.kind == Kind.PRACTICE,
            slot.part,
            question,
            asked.input,
            labels,
            asked.optional,
            self._test.shown_text(content.utterance),
            content.comment,
            content.seconds,
            content.plays,
        )


def _first_of(slots: Sequence[Slot], stages: Sequence[str]) -> Slot:
    return next(slot for slot in slots if slot.stage in stages)
