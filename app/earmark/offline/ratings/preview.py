"""The first rows of a file of ratings with each column's role, so that the user can see it and change it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from earmark.errors import BadInput
from earmark.formats.corpus.ids import is_clip
from earmark.formats.metadata import listed_columns
from earmark.formats.ratings import crowd
from earmark.formats.ratings.columns import find_columns, lists_columns, name_roles
from earmark.formats.ratings.vocabulary import ABOUT_TEST, QUESTION_NAME, ROLES
from earmark.formats.ratings.ways import option_name
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import Table
from earmark.offline.ratings.advice import Undecided
from earmark.offline.ratings.intake import TableIntake
from earmark.offline.ratings.matching import Matcher
from earmark.offline.ratings.options import Options, as_arguments
from earmark.offline.ratings.reading import RatingFiles, origins, sources_of
from earmark.offline.ratings.scores import scores_within
from earmark.report.ingest.reading import reading
from earmark.report.ingest.scores import Scores

_ROWS, _LONGEST_CELL, _MOST_COLUMNS = 4, 80, 200


def preview(ratings: Sequence[File], options: Options) -> str:
    """As JSON. Files that cannot be read yet get a `doubt`, and the `offers` that settle it."""
    found: dict[str, Any] = {"reading": None, "doubt": None, "offers": [], "columns": []}
    files, roles = RatingFiles(ratings), None
    try:
        questions = files.read(options)
        score_sets = (one for intake in questions for one in scores_within(intake, Matcher.of(intake, None)))
        metrics = [heading for score_set in score_sets for heading in score_set.metrics.values()]
        found["reading"] = reading(questions, sources_of(questions), [Scores(from_ratings=metrics)])
        roles = _roles(questions, metrics)
    except Undecided as undecided:
        offers = [asdict(offer) | {"arguments": as_arguments(offer.options)} for offer in undecided.offers]
        found |= {"doubt": undecided.doubt, "offers": offers}
    except BadInput as refusal:
        found["doubt"] = str(refusal)
    with suppress(BadInput):  # the doubt already says why there is no table to show
        layout = options.layout()
        table = crowd.unpacked(files.parse(ratings[0], layout.names(), layout.sheet), layout.names())
        metadata = dict.fromkeys(map(table.heading, listed_columns(table)), "stated")
        found["columns"] = _columns(table, metadata | (roles or _usual_roles(table, options)))
    return json.dumps(found, ensure_ascii=False)


def _columns(table: Table, roles: dict[str, str]) -> list[dict[str, Any]]:
    return [
        {
            "heading": (heading := table.heading(column)),
            "name": option_name(heading, table.typed),
            "role": roles.get(heading, "ignore"),
            "cells": [_short(row.text(column)) for row in table.rows[:_ROWS]],
        }
        for column in table.columns[:_MOST_COLUMNS]
    ]


def _short(cell: str) -> str:
    """A clip is known by the end of its path."""
    folders = cell.partition("?")[0].split("/")
    return "…/" + "/".join(folders[-2:]) if is_clip(cell) and folders[2:] else cell[:_LONGEST_CELL]


def _roles(questions: Sequence[TableIntake], metrics: Sequence[str]) -> dict[str, str]:
    """By heading: the option that gives a column its role. `system[]` is one of a list under `system`."""
    found = {role: set(headings) for role, headings in origins(questions).items()}
    roles = {q.table.heading(c): "stated" for q in questions for c in q.table.columns if c in ABOUT_TEST}
    roles |= dict.fromkeys(metrics, "metric")
    in_first_table = sum(q.table.source == questions[0].table.source for q in questions)
    for heading in {heading for headings in found.values() for heading in headings}:
        filled = [role for role, headings in found.items() if heading in headings]
        roles[heading] = _role(filled, one_of_several=in_first_table > 1 and not found[QUESTION_NAME])
    return roles


def _role(filled: Sequence[str], *, one_of_several: bool) -> str:
    """Of a column that fills these roles. `one_of_several`: each question has a column of ratings."""
    for role in ("transcript", "expected_text"):
        if role in filled:
            return role
    if "rating" in filled:
        across = [f"{role}[]" for role in ("system", "listener", "utterance") if role in filled]
        return "questions[]" if one_of_several else next(iter(across), "rating")
    if "file" in filled or {"system", "utterance"} <= {*filled}:
        return "file"
    return "questions" if filled[0] == QUESTION_NAME else filled[0]


def _usual_roles(table: Table, options: Options) -> dict[str, str]:
    """Of a table that is not read yet: those that the user gave, or that a heading leaves no doubt of."""
    roles = dict.fromkeys(map(table.heading, table.columns), "open")
    with suppress(BadInput):
        roles |= {table.heading(c): "ignore" for names in options.ignore for c in find_columns(table, names)}
    for role in ROLES:
        named = {role: heading} if (heading := getattr(options, role)) else {}
        with suppress(BadInput):
            if role in (renamed := name_roles(table, [role], named, surely=True)).columns:
                roles[renamed.heading(role)] = role
    for role in ("system", "listener", "utterance", "questions"):
        with suppress(BadInput):
            if lists_columns(table, names := getattr(options, role) or ""):
                roles |= {table.heading(column): f"{role}[]" for column in find_columns(table, names)}
    return roles
