"""Asks the user about columns without a role that would change the result if they had one."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from earmark.errors import Unclear, Way
from earmark.formats.names import look_alikes
from earmark.formats.ratings.columns import (
    SOURCE_FILE,
    count_distinct,
    holds_clips,
    lacking,
    present,
    unexplained,
    varying,
)
from earmark.formats.ratings.shapes import are_single_ratings, number_columns
from earmark.formats.ratings.vocabulary import MAX_QUESTIONS, QUESTION_NAME, names_a_circumstance, squashed
from earmark.formats.ratings.ways import across, as_option, each_as, in_words, no_column, passing_over
from earmark.formats.tables.table import UNNAMED, Table, some_of, words

_TRIAL = ("listener", "system", "system_a", "system_b", "utterance", "control", QUESTION_NAME)
_QUESTION = re.compile(
    r"(test)?(question|attribute|aspect|dimension|criterion|scale|task|measure|metric)(type|id|name|text)?|testtype"
)


def settled(table: Table, named: Collection[str]) -> Table:
    """Returns the table, or raises Unclear. `named`: the roles whose columns the user has named."""
    rated = replace(table, rows=[row for row in table.rows if not row.is_missing("rating")])
    rated = table if "transcript" in table.columns else rated
    if not rated.rows:
        return table
    if not table.values("test_method"):
        _refuse_look_alikes(table, named)
    _refuse_mixed_questions(rated)
    keys = present(table, *_TRIAL)
    repeats = len(rated.rows) - count_distinct(rated, keys)
    candidates = [column for column in _name_columns(rated) if len(rated.values(column)) > 1]
    separating = varying(rated, candidates, keys) if repeats else []  # they differ between the repeats
    if role_of := _only_role(rated, separating, keys):
        return settled(table.renamed(role_of), named)
    _refuse_unnamed_system(rated, candidates)
    if "listener" not in keys and repeats:
        recurring = [column for column in separating if len(rated.values(column)) < len(rated.rows)]
        roles = [*lacking(rated, "listener", "utterance"), "questions"]
        raise no_column(table, "listener", each_as(rated, roles, recurring or separating))
    _refuse_unnamed_sentence(rated, candidates, separating)
    _refuse_unexplained_repeats(rated, separating, keys)
    if repeats and "utterance" in keys:
        return table.noting(f"Ratings that repeat a listener's trial, and count like any other: {repeats}.")
    return table


def _name_columns(table: Table) -> list[str]:
    """The columns without a role that could hold names or ids, so not those with fractions."""
    ids = [c for c in table.columns if c in {UNNAMED, "id"} or words(table.heading(c))[-1:] == ("id",)]
    columns = dict.fromkeys([*unexplained(table), *(c for c in ids if c not in {*_TRIAL, "file"})])
    return [column for column in columns if are_single_ratings(table, [column])]


def _has_no_system(table: Table) -> bool:
    return "system" in table.columns and not table.origin("system")


def _only_role(table: Table, separating: Sequence[str], keys: Sequence[str]) -> dict[str, str]:
    """In a table without listeners: the role of the one column that tells the rows apart, if it is clear."""
    names = [column for column in separating if column == SOURCE_FILE or not table.holds_numbers(column)]
    if "listener" in keys or len(names) != 1 or count_distinct(table, [*keys, *names]) < len(table.rows):
        return {}
    if names == [SOURCE_FILE]:
        are_answers = "transcript" in table.columns or are_single_ratings(table, ["rating"])
        return {SOURCE_FILE: "listener"} if table.origin("system") and are_answers else {}
    return {names[0]: "system"} if _has_no_system(table) and "utterance" not in keys else {}


def _refuse_look_alikes(table: Table, named: Collection[str]) -> None:
    for what in ("system", "listener", "utterance", "group"):
        columns = present(table, what, f"{what}_a", f"{what}_b")
        spelt = {name: column for column in columns for name in table.values(column)}
        if not {*columns} & {*named} and (alike := look_alikes(spelt)):
            raise Unclear(
                f"{table.source}: the {in_words(what)}s “{alike[0]}” and “{alike[1]}” look like one. "
                "If they are, spell them alike",
                [Way({spelt[alike[1]]: as_option(table, spelt[alike[1]])}, "they are two, as typed")],
            )


def _refuse_mixed_questions(table: Table) -> None:
    """Asks about a column such as `question`, unless it only numbers the sentences."""
    for column in (column for column in table.columns if _QUESTION.fullmatch(squashed(column))):
        names = table.values(column)
        sentences = table.values("utterance")
        numbers_sentences = len(names) == len(sentences) == count_distinct(table, ["utterance", column])
        if column != QUESTION_NAME and 1 < len(names) <= MAX_QUESTIONS and not numbers_sentences:
            raise Unclear(
                f"{table.source}: by its column {table.heading(column)}, it may hold answers to several "
                f"questions ({some_of(names)})",
                [
                    Way({"questions": as_option(table, column)}, "each is analysed on its own"),
                    Way({"where": f"{as_option(table, column)}={names[0]}"}, "only that one"),
                    *each_as(table, lacking(table, "utterance"), [column]),
                    passing_over(table, [column], "they are all one question"),
                ],
            )


def _refuse_unnamed_system(table: Table, candidates: Sequence[str]) -> None:
    """Asks about columns that could name the system. In a table of means, numbers cannot."""
    if not _has_no_system(table):
        return
    of_means = "listener" not in table.columns
    numbers = number_columns(table)
    columns = [
        column
        for column in candidates
        if (column not in numbers if of_means else len(table.values(column)) <= len(table.rows) / 2)
    ]
    if columns:
        columns.sort(key=lambda column: (column in numbers, len(table.values(column))))
        clips = [column for column in columns if holds_clips(table, column)]
        others = [column for column in columns if column not in clips]
        ways = each_as(table, "file", clips) + each_as(table, "system", others[:3])
        if len(clips) == 2:
            sides = {"system_a": as_option(table, clips[0]), "system_b": as_option(table, clips[1])}
            ways.append(Way(sides, "the two clips were compared"))
        ways += [across(table, "system", numbers)] if numbers[1:] and not of_means else []
        raise no_column(table, "system", [*ways, passing_over(table, columns, "there is one system")])


def _refuse_unnamed_sentence(table: Table, candidates: Sequence[str], separating: Sequence[str]) -> None:
    """Asks about columns that could name the sentence. Without it the intervals would be too narrow."""
    if "utterance" in table.columns or "listener" not in table.columns:
        return
    recurring = [c for c in candidates if c != SOURCE_FILE and len(table.values(c)) <= len(table.rows) / 2]
    names = [column for column in recurring if column in separating or not table.holds_numbers(column)]
    if columns := varying(table, names, ["listener"], present(table, "system", "system_a", "system_b")):
        ways = each_as(table, "utterance", columns[:3])
        raise no_column(table, "utterance", [*ways, passing_over(table, columns, "it names no sentences")])


def _refuse_unexplained_repeats(table: Table, separating: Sequence[str], keys: Sequence[str]) -> None:
    """Asks if most trials were rated once for each value of a column, which may then name questions."""
    if "utterance" not in keys or not separating or len(table.rows) < 1.5 * count_distinct(table, keys):
        return
    for column in (c for c in separating if c != SOURCE_FILE and c in unexplained(table)):
        names = table.values(column)
        few_words = len(names) <= MAX_QUESTIONS and not table.holds_numbers(column)
        may_be_questions = few_words and not names_a_circumstance(table.heading(column))
        if may_be_questions and count_distinct(table, [*keys, column]) == len(table.rows):
            raise Unclear(
                f"{table.source}: listeners rated a stimulus once for each {table.heading(column)} "
                f"({some_of(names)})",
                [
                    Way({"questions": as_option(table, column)}, "each is analysed on its own"),
                    *each_as(table, "system", [column]),
                    passing_over(table, [column], "they are repeats of one question"),
                ],
            )
