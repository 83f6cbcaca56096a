"""Ratings that were collected with any tool, and their report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from earmark.errors import BadInput
from earmark.formats.ratings.columns import SOURCE_FILE
from earmark.formats.ratings.questions import by_question
from earmark.formats.ratings.reader import read_ratings
from earmark.formats.ratings.scores import holds_scores, read_scores
from earmark.formats.ratings.vocabulary import ROLES, STATED
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import Table, some_of
from earmark.methods import find_method, method_of
from earmark.offline import advice
from earmark.offline.reading_options import Options, parse_scale
from earmark.report.build import build_report
from earmark.report.ingest.metric_facts import is_known
from earmark.report.ingest.ratings import Intake, take_in
from earmark.report.ingest.scores import ScoreFile
from earmark.report.model import Report
from earmark.report.output.exports import export


def read(ratings: Sequence[File], options: Options) -> list[Intake]:
    """One for each question. Several files are batches of one test."""
    return advice.read_or_ask(partial(_read, ratings), options, size=sum(len(file.data) for file in ratings))


def _read(ratings: Sequence[File], options: Options) -> list[Intake]:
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


def report(ratings: Sequence[File], scores: Sequence[tuple[File, str | None]], options: Options) -> Report:
    """Each file of scores comes with the system that it is about, if the user names one."""
    questions = read(ratings, options)
    files = [ScoreFile(read_scores(file), system) for file, system in scores]
    return build_report(
        questions, lambda own: [*scores_within(own), *files], pattern=options.layout().pattern
    )


def report_file(ratings: Sequence[File], scores: Sequence[File], options: Options, name: str) -> str:
    made = report(ratings, [(file, None) for file in scores], options)
    return export(made, name, title=title_of([file.name for file in ratings]))


def title_of(names: Sequence[str]) -> str:
    return some_of([PurePath(name).name for name in names], 2)


def scores_within(intake: Intake) -> list[ScoreFile]:
    """Any other number in a table of means is a score; beside single ratings it takes a metric's name."""
    table = intake.table
    keys = [column for column in ("system", "utterance") if column in table.columns]
    others = [
        c
        for c in table.columns
        if c not in {*ROLES, *STATED, SOURCE_FILE} and (intake.of_means or is_known(c))
    ]
    if "system" not in keys or not others:
        return []
    table = replace(table, rows=[row for row in table.rows if not row.flag("control")], notes=())
    metrics = [
        column for column in others if holds_scores(table, column) and _is_of_stimuli(table, keys, column)
    ]
    return [ScoreFile(replace(table, columns=[*keys, *metrics]), within_ratings=True)] if metrics else []


def _is_of_stimuli(table: Table, keys: Sequence[str], column: str) -> bool:
    """A `similarity` that differs from listener to listener is a second answer."""
    scored = {tuple(map(row.text, [*keys, column])) for row in table.rows if not row.is_missing(column)}
    return len({cells[:-1] for cells in scored}) == len(scored)
