"""Ratings that were collected with any tool, and their report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import PurePath

from earmark.errors import BadInput
from earmark.formats.corpus.ids import without_suffix
from earmark.formats.corpus.utterances import UtteranceTable, read_utterances
from earmark.formats.metadata import Metadata
from earmark.formats.ratings.reader import as_saved, by_question, read_ratings
from earmark.formats.ratings.scores import read_scores
from earmark.formats.ratings.vocabulary import ABOUT_TEST, QUESTION_NAME, ROLES
from earmark.formats.ratings.ways import in_words
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import some_of
from earmark.methods import find_method, method_of
from earmark.methods.grouping import group_by
from earmark.offline.ratings import advice
from earmark.offline.ratings.intake import Scale, TableIntake, take_in
from earmark.offline.ratings.matching import Matcher
from earmark.offline.ratings.options import Options, parse_scale
from earmark.offline.ratings.scores import scores_alone, scores_in, scores_within
from earmark.report.build import build_report, report_of_scores
from earmark.report.ingest.reading import Sources, once, quoted
from earmark.report.model import Report
from earmark.report.output.exports import export
from earmark.report.results.build import Layout
from earmark.report.wording import listing

_NAMED_ROLES = ("rating", *(role for role in ROLES if role != "rating"), "group", QUESTION_NAME)
_IMPLIED_ROLES = ("file", "system_b")  # not named where a system is read from the same column


class RatingFiles:
    """They are parsed once, however many readings of them are tried."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files, self.parse = files, lru_cache(len(files))(as_saved)

    def read(self, options: Options) -> list[TableIntake]:
        """One for each question, and on a scale for each round."""
        return advice.read_or_ask(self._read, options, size=sum(len(file.data) for file in self._files))

    def _read(self, options: Options) -> list[TableIntake]:
        names = options.names or [""] * len(self._files)
        if len(names) != len(self._files):
            raise BadInput(f"give one name for each file of ratings: there are {len(self._files)} files")
        tests = group_by(zip(names, self._files, strict=True), lambda named: named[0])
        methods, layout = _for_each(options.method, list(tests), "--method"), options.layout()
        tables = {name: read_ratings([file for _, file in tests[name]], layout, self.parse) for name in tests}
        questions = {}
        for name, table in tables.items():
            method = find_method(methods[name]) if name in methods else method_of(table)
            parts = by_question(table)
            for question, part in parts.items():
                label = f"{name} {question}".strip() if len(parts) > 1 or not name else name
                if (label := label or (method.name if len(tables) > 1 else "")) in questions:
                    raise BadInput(f"{table.source}: two questions are named {label!r}; give it another name")
                questions[label] = method, part
        source = some_of([table.source for table in tables.values()])
        if options.question and len(questions) > 1:
            raise BadInput(
                f"{source}: --question words one question, and it has {some_of(list(questions))}; "
                "choose one with --where, or give their words in a column test_question"
            )
        scales = _for_each(options.scale, list(questions), f"{source}: --scale")
        metadata = Metadata.read([self.parse(file, layout.names(), layout.sheet) for file in self._files])
        return [
            intake
            for label, (method, part) in questions.items()
            for intake in take_in(method, part, options, _scale(scales.get(label)), metadata, label)
        ]


def _scale(ends: str | None) -> Scale | None:
    return parse_scale(ends) if ends else None


def _for_each(option: str | None, questions: list[str], about: str) -> dict[str, str]:
    """VALUE for every question, or QUESTION=VALUE for some."""
    if not option or "=" not in option:
        return dict.fromkeys(questions, option) if option else {}
    parts = (part.rpartition("=") for part in option.split(","))
    values = {name.strip(): value.strip() for name, _, value in parts}
    if unknown := [name for name in values if name not in questions]:
        raise BadInput(f"{about} names the question {unknown[0]!r}; it has {some_of(questions) or 'none'}")
    return values


def report(
    ratings: Sequence[File],
    scores: Sequence[tuple[File, str | None]],
    options: Options,
    utterances: UtteranceTable | None = None,
) -> Report:
    """Each file of scores comes with the system that it is about, if the user names one."""
    if not (ratings or scores):
        raise BadInput("give a file of ratings, or one of scores")
    questions = RatingFiles(ratings).read(options) if ratings else []
    tables, carried = [], questions[0].metadata if questions else Metadata()
    for file, system in scores:
        table, found = read_scores(file)
        tables.append((table, system))
        carried |= found
    every_table = [*(intake.table for intake in questions), *(table for table, _ in tables)]
    carried |= Metadata.in_plain_columns(every_table, also=options.by)
    pattern = options.layout().pattern
    layout = Layout.typed(options.measures, options.by)
    if not questions:
        read = partial(scores_alone, tables, Matcher((), pattern))
        named = (
            {row.subject[1] or "" for one in read(carried) for row in one.rows if row.subject}
            if utterances
            else set()
        )
        metadata = _described(utterances, named) | carried
        return report_of_scores(read(metadata), metadata, options.reference or None, layout)
    named = {utterance for intake in questions for _, utterance in intake.stimuli}
    if utterances and named == {""}:
        raise BadInput(f"{utterances.name}: it cannot be used, since the ratings name no utterances")
    named |= {name for table, _ in tables for name in table.values("utterance")}
    metadata, scored = _described(utterances, named) | carried, []
    for intake in (replace(intake, metadata=metadata) for intake in questions):
        matcher = Matcher.of(intake, pattern)
        outside = [scores_in(table, system, matcher, metadata) for table, system in tables]
        scored.append((intake, [*scores_within(intake, matcher), *outside]))
    return build_report(scored, sources_of(questions), layout=layout)


def _described(table: UtteranceTable | None, names: set[str]) -> Metadata:
    """Its utterances under the names that the ratings or scores give them, which may end in .wav."""
    if table is None:
        return Metadata()
    found = {name: known for name in names if (known := table.find(name) or table.find(without_suffix(name)))}
    if names and not found:
        raise table.mismatch(names)
    return Metadata({name: replace(utterance, name=name) for name, utterance in found.items()})


def report_file(
    ratings: Sequence[File],
    scores: Sequence[File],
    options: Options,
    name: str,
    utterances: File | None = None,
) -> str:
    described = read_utterances(utterances) if utterances else None
    made = report(ratings, [(file, None) for file in scores], options, described)
    return export(made, name, title=title_of([file.name for file in ratings or scores]))


def title_of(names: Sequence[str]) -> str:
    return some_of([PurePath(name).name for name in names], 2)


def origins(questions: Sequence[TableIntake], roles: Sequence[str] = _NAMED_ROLES) -> dict[str, list[str]]:
    """For each role, the headings that it was read from."""
    tables = [intake.table for intake in questions]
    return {role: once(h for t in tables if role in t.columns for h in t.origin(role)) for role in roles}


def sources_of(questions: Sequence[TableIntake]) -> Sources:
    """A column that is named after its role is not mentioned, except for the rating's."""
    found, batches = origins(questions), once(filter(None, (one.table.batches for one in questions)))
    mentioned = [role for role in found if found[role] and (role == "rating" or found[role] != [role])]
    parts = [f"from {files}" for files in batches]
    for headings, roles in group_by(mentioned, lambda role: tuple(found[role])).items():
        names = [in_words(role) for role in roles if role not in _IMPLIED_ROLES or len(roles) == 1]
        parts.append(f"{listing(names)} from {some_of([*map(quoted, headings)], 20)}")
    used = {h for headings in origins(questions, [*_NAMED_ROLES, *ABOUT_TEST]).values() for h in headings}
    return Sources(parts, once(h for intake in questions for h in intake.table.typed if h not in used))
