"""What a method provides for its test to be taken."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from earmark.formats.names import clean_name
from earmark.methods.analysis import Analysis
from earmark.methods.trials import Answer, Choice, Clip, Example, Grid, Item, Trial

# PostgreSQL's text cannot hold NUL.
Line = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$"),
    AfterValidator(clean_name),  # as the systems' names are, so that the two match
]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000, pattern=r"^[^\x00]*$")
]
Scores = Mapping[tuple[str, str], Mapping[str, float]]  # (system, utterance) to each metric's value
Impression = Callable[[str], float]  # how near a system sounds to the reference, from 0 to 1

CONSENT = (
    "Taking part is voluntary, and you can stop at any time by closing this page. "
    "Your answers, the time they took and how often you played each clip are stored for research. "
    "Your name and your network address are not."
)


class Design(BaseModel):
    """An experiment's settings. Each method adds its own."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    reference: Line | None = Field(default=None, description="The system that the others are scored against.")
    question: Line | None = Field(default=None, description="Asked with every trial.")
    instructions: Text | None = Field(default=None, description="Shown before the test.")
    consent: Text = Field(default=CONSENT, description="What listeners agree to.")
    max_trials: int = Field(default=60, ge=2, le=2000, description="The most scored trials a listener gets.")
    practice_trials: int = Field(default=2, ge=0, le=20, description="Unscored trials that come first.")
    match_loudness: bool = Field(default=True, description="Play every clip equally loud.")
    dropout_minutes: int = Field(
        default=30,
        ge=1,
        le=100_000,
        description="After this long idle, a listener's share returns to the pool.",
    )
    groups: dict[Line, Line] = Field(default={}, description="Systems' groups, to split the correlations.")

    def analysis_options(self) -> dict[str, Any]:
        """The options of `analyze` that these settings stand for."""
        return {}


D = TypeVar("D", bound=Design)


class Method(Analysis, Generic[D]):
    summary: ClassVar[str]
    design: type[D]
    page_size: ClassVar[int] = 1
    judges_f0: ClassVar[bool] = False  # its experiments start with event scores and the sweep of weights
    demo_audio: ClassVar[str] = "quality"
    rating_columns: ClassVar[tuple[str, ...]]  # between `listener` and `rating` in the export
    extra_columns: ClassVar[tuple[str, ...]] = ()  # after `rating`

    @abstractmethod
    def question(self, design: D) -> str:
        """Asked unless the experimenter words it."""

    @abstractmethod
    def instructions(self, design: D) -> str:
        """Shown unless the experimenter words them."""

    @abstractmethod
    def choices(self, design: D) -> Sequence[Choice]: ...

    @abstractmethod
    def items(self, grid: Grid, design: D) -> list[Item]:
        """Everything that can be rated."""

    @abstractmethod
    def clips(self, item: Item, side: int, grid: Grid, design: D, rng: Random) -> list[Clip]:
        """The buttons of a trial."""

    def examples(self, grid: Grid, design: D, scores: Callable[[], Scores]) -> list[Example]:
        """Shown with the instructions."""
        return []

    @abstractmethod
    def record(self, trial: Trial, design: D) -> dict[str, object]:
        """A trial's cells in `rating_columns` and `extra_columns`."""

    @abstractmethod
    def simulate(self, trial: Trial, design: D, impression: Impression, rng: Random) -> Answer:
        """A simulated listener's answer."""
