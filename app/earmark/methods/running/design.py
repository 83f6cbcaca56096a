"""An experiment's settings. Forms, the experiment file and its schema follow from these."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from earmark.formats.names import clean_name
from earmark.stats.looks import LOOKS


def _text_up_to(most: int) -> StringConstraints:
    # PostgreSQL's text cannot hold NUL.
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=most, pattern=r"^[^\x00]*$")


# Cleaned like the names of files, so that the two match.
Line = Annotated[str, _text_up_to(200), AfterValidator(clean_name)]
Sentence = Annotated[str, _text_up_to(2000)]
Text = Annotated[str, _text_up_to(10_000)]
Key = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9][\w-]{0,59}$")]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^[^\W_][\w-]{0,59}$"), AfterValidator(clean_name)
]
Address = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^https?://[!-~]+$")
]
Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$")]
Number = Annotated[float, Field(ge=-1e6, le=1e6, allow_inf_nan=False)]

CONSENT = (
    "Taking part is voluntary, and you can stop at any time by closing this page. "
    "Your answers, the time they took and how often you played each clip are stored for research, "
    "with your participant id if your link has one. Your network address is not."
)
TEST, WORDS, QUALITY, CROWD = "The test", "Your own words", "Quality control", "Crowds"


def setting(
    default: Any,
    description: str,
    section: str = TEST,
    *,
    late: bool = False,
    shared: bool = False,
    **limits: Any,
) -> Any:
    """A `late` setting changes no trial, so it can still be changed when there are ratings.

    A study has one value of a `shared` setting, for all its parts.
    """
    extra: dict[str, Any] = {"x-section": section, "x-late": late, "x-shared": shared or section == CROWD}
    return Field(default=default, description=description, json_schema_extra=extra, **limits)


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Question(Record):
    """Asked about every stimulus. Without `low`, `high` and `labels` it has the method's scale."""

    name: Name = Field(description="In the export and the report.")
    text: Line = Field(description="As listeners read it.")
    low: Number | None = None
    high: Number | None = None
    step: Annotated[Number, Field(ge=0.001)] | None = Field(default=None, description="Default: 1.")
    labels: list[Line] | None = Field(
        default=None, min_length=2, max_length=21, description="Spread evenly from low to high."
    )

    @property
    def has_own_scale(self) -> bool:
        return any(part is not None for part in (self.low, self.high, self.step, self.labels))


class SurveyQuestion(Record):
    """Asked once, before or after the test."""

    name: Name = Field(description="Its column in listeners.csv.")
    text: Sentence = Field(description="As listeners read it.")
    options: list[Line] | None = Field(
        default=None, min_length=1, max_length=30, description="Without them, listeners type."
    )
    numeric: bool = Field(default=False, description="What they type must be a number.")
    optional: bool = False


class CheckClip(Record):
    """A trial of your own whose right answer is known."""

    system: Line | Annotated[list[Line], Field(min_length=1, max_length=3)] = Field(
        description="What every button plays, or one system for each button."
    )
    utterance: Line
    answer: Sentence
    tolerance: Annotated[Number, Field(ge=0)] | None = Field(
        default=None, description="Default: the method's for gold, and none for a trap."
    )

    @property
    def systems(self) -> list[str]:
        return [self.system] if isinstance(self.system, str) else self.system


class Design(Record):
    """Each method adds its own settings."""

    reference: Line | None = setting(None, "The system that the others are scored against.", shared=True)
    max_trials: int = setting(60, "The most scored trials a listener gets.", ge=2, le=2000)
    budget: int | None = setting(
        None,
        "The test closes at this many ratings, from listeners who finish and pass.",
        late=True,
        ge=10,
        le=10**8,
    )
    stop_early: bool = setting(False, "Look at each fifth of the budget, and close once the answer is known.")
    practice_trials: int = setting(2, "Unscored trials that come first.", ge=0, le=20)
    match_loudness: bool = setting(True, "Play every clip equally loud.", shared=True)
    dropout_minutes: int = setting(
        30,
        "After this long idle, a listener's share returns to the pool.",
        late=True,
        shared=True,
        ge=1,
        le=100_000,
    )
    order: Literal["fixed", "balanced"] = setting(
        "fixed", "Of a study's parts: as they are listed, or varied evenly among listeners.", shared=True
    )

    language: Language = setting(
        "en", "Of the pages: en, or the model-translated de, fr, es, ja or zh.", WORDS, shared=True
    )
    question: Line | None = setting(None, "Asked with every trial.", WORDS)
    questions: list[Question] = setting(
        [], "Several questions about each stimulus, or one with a scale of your own.", WORDS, max_length=10
    )
    instructions: Text | None = setting(None, "Shown before the test. Markdown.", WORDS)
    consent: Text = setting(CONSENT, "What listeners agree to. Markdown.", WORDS, shared=True)
    thanks: Text | None = setting(None, "Shown at the end. Markdown.", WORDS, late=True, shared=True)
    before: list[SurveyQuestion] = setting(
        [], "Questions before the test.", WORDS, shared=True, max_length=50
    )
    after: list[SurveyQuestion] = setting([], "Questions after the test.", WORDS, shared=True, max_length=50)
    comments: bool = setting(False, "Offer a comment box with every trial.", WORDS, late=True)
    show_texts: bool = setting(False, "Show each utterance's text with its trials.", WORDS)
    messages: dict[Sentence, Sentence] = setting(
        {},
        "Your own wording or translation for the pages' English messages.",
        WORDS,
        shared=True,
        max_length=300,
    )

    headphone_check: bool = setting(
        False, "End the test for those who fail six tone trials.", QUALITY, shared=True
    )
    gold_trials: int = setting(0, "Trials with an obvious answer, placed at random.", QUALITY, ge=0, le=50)
    trapping_trials: int = setting(0, "Trials that say what to answer.", QUALITY, ge=0, le=50)
    gold_clips: list[CheckClip] = setting([], "Gold trials of your own.", QUALITY, max_length=50)
    trapping_clips: list[CheckClip] = setting([], "Clips that speak the answer.", QUALITY, max_length=50)
    failures_allowed: int = setting(0, "Of gold and trapping trials.", QUALITY, late=True, ge=0, le=100)
    flag_fast: bool = setting(False, "Screen out who mostly answers too fast.", QUALITY, late=True)
    min_seconds: int = setting(
        0, "Too fast is under this, or under the clips' own length.", QUALITY, late=True, ge=0, le=600
    )
    flag_same: bool = setting(False, "Screen out who always gives the same answer.", QUALITY, late=True)
    flag_side: bool = setting(False, "Screen out who nearly always picks one side.", QUALITY, late=True)

    target_listeners: int | None = setting(
        None,
        "How many are to finish and pass. Those under way hold a place.",
        CROWD,
        late=True,
        ge=1,
        le=10**7,
    )
    require_participant: bool = setting(False, "Admit only links with a participant id.", CROWD, late=True)
    participant_parameters: list[Key] = setting(
        ["PROLIFIC_PID", "workerId", "participant"],
        "The parameters of a link that may hold the participant id.",
        CROWD,
        late=True,
        max_length=10,
    )
    kept_parameters: list[Key] = setting(
        ["STUDY_ID", "SESSION_ID"],
        "Other parameters of a link to store.",
        CROWD,
        late=True,
        max_length=10,
    )
    completion_code: Line | None = setting(
        None, "Shown at the end. Without it, each participant gets their own.", CROWD, late=True
    )
    screen_out_code: Line | None = setting(None, "Shown after a failed headphone check.", CROWD, late=True)
    no_consent_code: Line | None = setting(None, "Shown to those who do not consent.", CROWD, late=True)
    completion_url: Address | None = setting(
        None,
        "Where listeners go at the end; {code} and {participant} are filled in. Prolific's is known.",
        CROWD,
        late=True,
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for where, asked in (("questions", self.questions), ("before and after", self.before + self.after)):
            if len({question.name.lower() for question in asked}) < len(asked):
                raise ValueError(f"{where}: two questions have one name")
        if self.stop_early and not self.budget:
            raise ValueError("stop_early: give a budget too, since the looks are planned from it")
        if self.question and self.questions:
            raise ValueError("give question or questions, not both")
        if self.questions and self.gold_trials and not self.gold_clips:
            raise ValueError("gold_trials: only you know the answers to your own questions; give gold_clips")
        return self

    @classmethod
    def late_settings(cls) -> set[str]:
        return cls._marked("x-late")

    @classmethod
    def shared_settings(cls) -> set[str]:
        return cls._marked("x-shared")

    @classmethod
    def _marked(cls, mark: str) -> set[str]:
        extras = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return {name for name, extra in extras.items() if isinstance(extra, dict) and extra[mark]}

    @property
    def n_gold(self) -> int:
        return self.gold_trials or len(self.gold_clips)

    @property
    def n_traps(self) -> int:
        return self.trapping_trials or len(self.trapping_clips)

    @property
    def check_stimuli(self) -> set[tuple[str, str]]:
        """The system and utterance of each clip in the experimenter's own checks."""
        return {(s, clip.utterance) for clip in self.gold_clips + self.trapping_clips for s in clip.systems}

    def analysis_options(self) -> dict[str, Any]:
        """The options of `analyze` that these settings stand for. The export has them as `test_` columns."""
        options = {"budget": self.budget, "looks": LOOKS if self.stop_early else None}
        return {name: value for name, value in options.items() if value}
