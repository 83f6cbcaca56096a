"""A listener's pages as data. No system or file name appears in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from earmark.messages import Translator
from earmark.methods.running.attention import TRAP
from earmark.methods.running.scales import Asked, Input
from earmark.methods.running.trials import Answer, Clip, Expected, Kind
from earmark.services.listening.crowd import Ending
from earmark.services.listening.live import LiveRules

# Gold trials and traps must look like any other trial.
_STAGES: dict[str, str] = dict.fromkeys((Kind.SCORED, Kind.GOLD, Kind.TRAP), "test")


class Slot(NamedTuple):
    """Where a step stands in a listener's test."""

    id: int
    kind: str
    page: int | None
    position: int
    part: int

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


def page_to_show(listener: Any, left: int | None, *, is_open: bool) -> int | None:
    """The first with an unanswered trial, or an answered one that they have not `left`. None: the end."""
    unanswered: int | None = listener.page
    can_change = is_open and not listener.sealed and listener.state != "screened"
    if left is None or left >= listener.reached or not can_change:
        return unanswered
    reached: int = listener.reached
    return min(reached, unanswered or reached)


class PendingPage:
    """Page `number`, until it has the contents that it `needs`."""

    def __init__(
        self,
        test: LiveRules,
        slots: Sequence[Slot],
        number: int,
        audio_url: Callable[[int, int], str],
        *,
        begun: bool = False,
    ) -> None:
        self._test, self._slots, self._number, self._audio_url = test, slots, number, audio_url
        self._method, self._design = test.experiment.method, test.experiment.design
        self._say = Translator(self._design.language, self._design.messages)
        self._here, self._ahead = ([slot for slot in slots if slot.page == n] for n in (number, number + 1))
        self._played = [] if begun else self._played_before(self._here[0])
        self.needs = [slot.id for slot in self._played + self._here + self._ahead]

    def filled(self, contents: dict[int, Content]) -> Page:
        here, ahead, played, number = self._here, self._ahead, self._played, self._number
        stage = here[0].stage
        pages = [slot.page or 0 for slot in self._slots if slot.stage == stage and not slot.part]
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
        )

    def _played_before(self, first: Slot) -> list[Slot]:
        """The volume check opens the first page with sound, and the examples the first with speech."""
        speech = (Kind.PRACTICE, "test")
        opens: dict[str, bool] = {
            kind: next(slot for slot in self._slots if slot.stage in stages) is first
            for kind, stages in ((Kind.VOLUME, (Kind.HEADPHONES, *speech)), (Kind.EXAMPLE, speech))
        }
        return [slot for slot in self._slots if slot.page is None and opens[slot.kind]]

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
            self._test.shown_texts.get(content.utterance),
            content.comment,
            content.seconds,
            content.plays,
        )
