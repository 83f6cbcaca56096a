"""Ratings that were collected with any tool, and their report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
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
from earmark.offline.ratings.scores import scores_in, scores_within
from earmark.report.build import build_report
from earmark.report.ingest.reading import Sources, once, quoted
from earmark.report.model import Report
from earmark.report.output.exports import export
from earmark.report.wording import listing

_NAMED_ROLES = ("rating", *(role for role in ROLES if role != "rating"), "group", QUESTION_NAME)
_IMPLIED_ROLES = ("file", "system_b")  # not named where a system is read from the same column


class RatingFiles:
    """Batches of one test. They are parsed once, however many readings of them are tried."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files, self.parse = files, lru_cache(len(files))(as_saved)

    def read(self, options: Options) -> list[TableIntake]:
        """One for each question."""
        return advice.read_or_ask(self._read, options, size=sum(len(file.data) for file in self._files))

    def _read(self, options: Options) -> list[TableIntake]:
        layout = options.layout()
        table = read_ratings(self._files, layout, self.parse)
        method = find_method(options.method) if options.method else method_of(table)
        questions = by_question(table)
        if options.question and len(questions) > 1:
            raise BadInput(
                f"{table.source}: --question words one question, and it has {some_of(list(questions))}; "
                "choose one with --where, or give their words in a column test_question"
            )
        scales = _scales(options.scale, list(questions), table.source)
        metadata = Metadata.read([self.parse(file, layout.names(), layout.sheet) for file in self._files])
        return [take_in(method, questions[name], options, scales.get(name), metadata) for name in questions]


def _scales(option: str | None, questions: list[str], source: str) -> dict[str, Scale]:
    """LO-HI for every question, or QUESTION=LO-HI for some."""
    if not option or "=" not in option:
        return dict.fromkeys(questions, parse_scale(option)) if option else {}
    parts = (part.rpartition("=") for part in option.split(","))
    scales = {name.strip(): parse_scale(ends) for name, _, ends in parts}
    if unknown := [name for name in scales if name not in questions]:
        raise BadInput(
            f"{source}: --scale names the question {unknown[0]!r}; it has {some_of(questions) or 'none'}"
        )
    return scales


def report(
    ratings: Sequence[File],
    scores: Sequence[tuple[File, str | None]],
    options: Options,
    utterances: UtteranceTable | None = None,
) -> Report:
    """Each file of scores comes with the system that it is about, if the user names one."""
    questions = RatingFiles(ratings).read(options)
    metadata = _described(utterances, questions) if utterances else Metadata()
    metadata |= questions[0].metadata
    tables = []
    for file, system in scores:
        table, carried = read_scores(file)
        tables.append((table, system))
        metadata |= carried
    scored = []
    for intake in (replace(intake, metadata=metadata) for intake in questions):
        matcher = Matcher(intake, options.layout().pattern)
        outside = [scores_in(table, system, matcher, metadata) for table, system in tables]
        scored.append((intake, [*scores_within(intake, matcher), *outside]))
    return build_report(scored, sources_of(questions))


def _described(table: UtteranceTable, questions: Sequence[TableIntake]) -> Metadata:
    """Its utterances under the names that the ratings give them, which may end in .wav."""
    rated = {utterance for intake in questions for _, utterance in intake.stimuli}
    found = {name: known for name in rated if (known := table.find(name) or table.find(without_suffix(name)))}
    if rated == {""}:
        raise BadInput(f"{table.name}: it cannot be used, since the ratings name no utterances")
    if rated and not found:
        raise table.mismatch(rated)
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
    return export(made, name, title=title_of([file.name for file in ratings]))


def title_of(names: Sequence[str]) -> str:
    return some_of([PurePath(name).name for name in names], 2)


def origins(questions: Sequence[TableIntake], roles: Sequence[str] = _NAMED_ROLES) -> dict[str, list[str]]:
    """For each role, the headings that it was read from."""
    tables = [intake.table for intake in questions]
    return {role: once(h for t in tables if role in t.columns for h in t.origin(role)) for role in roles}


def sources_of(questions: Sequence[TableIntake]) -> Sources:
    """A column that is named after its role is not mentioned, except for the rating's."""
    found, batches = origins(questions), questions[0].table.batches
    mentioned = [role for role in found if found[role] and (role == "rating" or found[role] != [role])]
    parts = [f"from {batches}"] if batches else []
    for headings, roles in group_by(mentioned, lambda role: tuple(found[role])).items():
        names = [in_words(role) for role in roles if role not in _IMPLIED_ROLES or len(roles) == 1]
        parts.append(f"{listing(names)} from {some_of([*map(quoted, headings)], 20)}")
    used = {h for headings in origins(questions, [*_NAMED_ROLES, *ABOUT_TEST]).values() for h in headings}
    return Sources(parts, once(h for intake in questions for h in intake.table.typed if h not in used))
