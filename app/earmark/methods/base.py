"""What a method provides for its test to be taken."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import ClassVar, Generic, Literal, TypeVar

from earmark.errors import BadInput
from earmark.methods.analysing.analysis import Analysis
from earmark.methods.running.assignment import Block, assign, choose_practice
from earmark.methods.running.design import Design
from earmark.methods.running.pool import Pool
from earmark.methods.running.scales import Asked, own_scale
from earmark.methods.running.trials import Answer, Choice, Clip, Example, Expected, Gold, Grid, Item, Trial

Melodies = Mapping[tuple[str, str], Sequence[int]]  # by system and utterance; see dsp.pitch.melody
Impression = Callable[[str], float]  # how near a system sounds to the reference, from 0 to 1
D = TypeVar("D", bound=Design)


class Method(Analysis, Generic[D]):
    summary: ClassVar[str]
    acronym: ClassVar[str] = ""  # if the title is none
    design: type[D]
    # What listeners read. Where that depends on the design, override `question`, `instructions` or `choices`.
    usual_question: ClassVar[str]
    usual_instructions: ClassVar[str]
    usual_choices: ClassVar[Sequence[Choice]]
    # "switched" is rows of one sentence, between which the sound changes over without losing its place.
    layout: ClassVar[Literal["single", "rows", "switched"]] = "single"
    page_size: ClassVar[int] = 1  # blocks
    own_scales: ClassVar[bool] = False  # whether a question may have a scale of its own
    hides_text: ClassVar[bool] = False  # the texts are its answers, so no sentence may be heard twice
    plays_prompts: ClassVar[bool] = False  # listeners hear the utterances' prompts
    judges_f0: ClassVar[bool] = False  # its experiments start with event scores and the sweep of weights
    demo_audio: ClassVar[str] = "quality"
    rating_columns: ClassVar[tuple[str, ...]] = ("system", "utterance")  # between `listener` and `rating`
    extra_columns: ClassVar[tuple[str, ...]] = ()  # after `rating`

    def short_name(self, design: D) -> str:
        """Of such a test in a study, and of its column in the results table."""
        return self.acronym or self.title

    def question(self, design: D) -> str:
        """Asked unless the experimenter words it."""
        return self.usual_question

    def instructions(self, design: D) -> str:
        """Shown unless the experimenter words them."""
        return self.usual_instructions

    def choices(self, design: D) -> Sequence[Choice]:
        """Empty if the listener types the answer."""
        return self.usual_choices

    def asked(self, design: D) -> list[Asked]:
        """The questions about each stimulus."""
        usual = self.choices(design)
        if not design.questions:
            return [Asked(design.question or self.question(design), usual, optional=not usual)]
        if not usual or (not self.own_scales and any(q.has_own_scale for q in design.questions)):
            fixed = "scale" if usual else "one question"
            raise BadInput(f"questions: the {fixed} of {self.name} is fixed; mos and dmos take any")
        ends = self.scale_of(Asked("", usual))
        return [
            Asked(
                question.text,
                own_scale(question, ends) if question.has_own_scale else usual,
                question.name,
            )
            for question in design.questions
        ]

    def scale_of(self, asked: Asked) -> tuple[float, float]:
        return asked.ends or self.scale

    def uses_speakers(self, design: D) -> bool:
        """Whether the utterances' speakers decide what a trial plays."""
        return False

    @abstractmethod
    def items(self, grid: Grid, design: D) -> list[Item]:
        """Everything that can be rated."""

    def check_size(self, items: Sequence[Item], design: D) -> None:
        """Raises if a test of these items is too small to give a result."""

    def draw(self, pool: Pool, design: D, rng: Random) -> list[Block]:
        """One listener's scored trials, in order."""
        return [[drawn] for drawn in assign(pool, budget=design.max_trials, rng=rng)]

    def practice(self, pool: Sequence[Item], scored: Sequence[Item], design: D, rng: Random) -> list[Block]:
        chosen = choose_practice(pool, scored, count=design.practice_trials, rng=rng)
        return [[(item, rng.choice((1, -1)))] for item in chosen]

    @abstractmethod
    def clips(self, item: Item, side: int, grid: Grid, design: D, rng: Random) -> list[Clip]:
        """The buttons of a trial."""

    def examples(self, grid: Grid, design: D, melodies: Melodies) -> list[Example]:
        """Shown with the instructions."""
        return []

    @abstractmethod
    def gold(self, clean: Clip, ruined: Clip, text: str, design: D, rng: Random) -> Gold:
        """A trial that anyone who listens gets right, from a good clip, a ruined copy and their text."""

    def meets(self, answer: Answer, expected: Expected) -> bool:
        if isinstance(answer, str) or isinstance(expected.answer, str):
            return answer == expected.answer
        return abs(answer - expected.answer) <= expected.tolerance

    def favoured_side(self, answer: Answer) -> int:
        """+1 if this answer is for the first clip, -1 for the second, else 0."""
        return 0

    def record(self, trial: Trial, answer: Answer, design: D) -> dict[str, object]:
        """A trial's cells in `rating_columns`, `rating` and `extra_columns`."""
        return {"system": trial.item.systems[0], "utterance": trial.item.utterance, "rating": answer}

    @abstractmethod
    def simulate(self, trial: Trial, design: D, impression: Impression, rng: Random) -> Answer:
        """A simulated listener's answer."""


def nearest(choices: Sequence[Choice], share: float) -> Answer:
    """The choice that lies `share` of the way up its scale."""
    return choices[round(min(1, max(0, share)) * (len(choices) - 1))].value
