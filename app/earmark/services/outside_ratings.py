"""Ratings that were collected with any tool, and the options that say how to read them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from earmark.errors import BadInput, explain_validation
from earmark.formats.ids import Pattern
from earmark.formats.questions import NAME, NUMBER, by_question
from earmark.formats.ratings import Layout, read_ratings
from earmark.formats.scores import read_scores
from earmark.formats.sheets import File
from earmark.formats.tables import some_of
from earmark.methods import find_method, method_of
from earmark.report.build import build_report
from earmark.report.exports import export
from earmark.report.intake import Intake, take_in
from earmark.report.metric_facts import is_known
from earmark.report.model import Report
from earmark.report.scores import ScoreFile

_ROLES = (
    "listener",
    "system",
    "utterance",
    "rating",
    "system_a",
    "system_b",
    "file",
    "group",
    "transcript",
    "expected_text",
)
Model = TypeVar("Model", bound=BaseModel)
Several = Annotated[
    list[str],
    BeforeValidator(lambda given: [one for one in ([given] if isinstance(given, str) else given) if one]),
]


class Options(BaseModel):
    """Named as on the command line."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    method: str | None = Field(default=None, description="Default: by the columns.")
    scale: str | None = Field(
        default=None,
        description="Such as 0-100, or QUESTION=1-7,OTHER=1-4. Default: the table's or the method's.",
    )
    reference: str | None = Field(default=None, description="Default: the system called reference.")
    anchor: str | None = Field(default=None, description="MUSHRA's 7 kHz anchor. Default: anchor70.")
    positive: Literal["a", "b", ""] | None = Field(
        default=None, description="CMOS: the side that a positive rating favours. Default: b."
    )
    no_screening: bool = False
    drop_narrow_range: bool = False
    listener: str | None = None
    system: str | None = None
    utterance: str | None = None
    rating: str | None = None
    system_a: str | None = None
    system_b: str | None = None
    file: str | None = None
    group: str | None = None
    transcript: str | None = None
    expected_text: str | None = None
    questions: str | None = Field(
        default=None,
        description="The column that names each row's question, or a column for each: sig,bak,ovrl.",
    )
    pattern: str | None = Field(default=None, description="Such as {system}_{utterance}.wav")
    where: Several = Field(default=[], description="COLUMN=VALUE: only those rows are read.")
    ignore: Several = Field(default=[], description="Columns to pass over, parted by commas.")
    sheet: str | None = None
    question: str | None = None
    labels: str | None = None

    def layout(self) -> Layout:
        if malformed := [one for one in self.where if "=" not in one]:
            raise BadInput(f"--where takes COLUMN=VALUE, not {malformed[0]!r}")
        return Layout(
            {role: column for role in _ROLES if (column := getattr(self, role))},
            Pattern.parse(self.pattern) if self.pattern else None,
            {column.strip(): cell.strip() for column, _, cell in (one.partition("=") for one in self.where)},
            [column for columns in self.ignore for column in columns.split(",")],
            self.sheet or None,
            [column.strip() for column in (self.questions or "").split(",") if column.strip()],
        )


def validated(model: type[Model], options: Mapping[str, Any]) -> Model:
    """None stands for the default."""
    try:
        return model.model_validate({name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise BadInput(explain_validation(error.errors())) from error


def parse_scale(scale: str) -> tuple[float, float]:
    ends = re.fullmatch(r"\s*(-?\d{1,9}(?:\.\d+)?)\s*(?:-|–|to|\.\.)\s*([+-]?\d{1,9}(?:\.\d+)?)\s*", scale)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise BadInput(f"the scale {scale!r} is not LOW-HIGH, such as 1-5 or 0-100")
    return float(ends[1]), float(ends[2])


def read(ratings: File, options: Options) -> list[Intake]:
    """One for each question."""
    table = read_ratings(ratings, options.layout())
    method = find_method(options.method) if options.method else method_of(table)
    questions = by_question(table)
    if options.question and len(questions) > 1:
        raise BadInput(
            f"{table.source}: --question words one question, and it has {some_of(list(questions))}; "
            "choose one with --where, or give their words in a column test_question"
        )
    scales = _scales(options.scale, list(questions), table.source)
    return [
        take_in(
            method,
            own,
            scale=scales.get(name),
            reference=options.reference or None,
            anchor=options.anchor or None,
            screening=not options.no_screening,
            drop_narrow_range=options.drop_narrow_range,
            positive=options.positive or None,
            question=options.question,
            labels=options.labels,
        )
        for name, own in questions.items()
    ]


def _scales(given: str | None, questions: list[str], source: str) -> dict[str, tuple[float, float]]:
    """LO-HI for every question, or QUESTION=LO-HI for some."""
    if not given or "=" not in given:
        return dict.fromkeys(questions, parse_scale(given)) if given else {}
    scales = {
        name.strip(): parse_scale(ends) for name, _, ends in (one.rpartition("=") for one in given.split(","))
    }
    if unknown := [name for name in scales if name not in questions]:
        raise BadInput(
            f"{source}: --scale names the question {unknown[0]!r}; it has {some_of(questions) or 'none'}"
        )
    return scales


def report(ratings: File, scores: Sequence[tuple[File, str | None]], options: Options) -> Report:
    """Each file of scores comes with the system that it is about, if the user names one."""
    questions = read(ratings, options)
    files = [ScoreFile(read_scores(file), system) for file, system in scores]
    return build_report(
        questions, lambda own: [*_scores_within(own), *files], pattern=options.layout().pattern
    )


def report_file(ratings: File, scores: Sequence[File], options: Options, name: str) -> str:
    made = report(ratings, [(file, None) for file in scores], options)
    return export(made, name, title=PurePath(ratings.name).name)


def _scores_within(intake: Intake) -> list[ScoreFile]:
    """Any other number in a table of means is a score; beside single ratings it takes a metric's name."""
    table = intake.table
    keys = [column for column in ("system", "utterance") if column in table.columns]
    others = [
        c
        for c in table.columns
        if c not in {*keys, "rating", "control", "signature", NAME, NUMBER}
        and (intake.of_means or is_known(c))
    ]
    if "system" not in keys or not (numbers := [column for column in others if table.holds_numbers(column)]):
        return []
    rows = (
        [row for row in table.rows if not row.flag("control")] if "control" in table.columns else table.rows
    )
    return [ScoreFile(replace(table, columns=[*keys, *numbers], rows=rows, notes=()))]
