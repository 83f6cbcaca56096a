"""The first rows of a file of ratings with each column's role, so that the user can see it and change it."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from earmark.errors import BadInput
from earmark.formats.corpus.ids import is_clip
from earmark.formats.ratings import crowd
from earmark.formats.ratings.columns import find_columns, lists_columns, name_roles, option_name
from earmark.formats.ratings.questions import NAME
from earmark.formats.ratings.reader import as_saved
from earmark.formats.ratings.vocabulary import ROLES, STATED
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import Table
from earmark.offline import outside_ratings
from earmark.offline.advice import Undecided
from earmark.offline.reading_options import Options, as_arguments
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.reading import reading, role_origins
from earmark.report.ingest.scores import Scores

_ROWS, _LONGEST_CELL, _MOST_COLUMNS = 4, 80, 200
_OPTIONS = {NAME: "questions"}  # for roles whose option has another name


def preview(ratings: Sequence[File], options: Options) -> str:
    """As JSON. Files that cannot be read yet get a `doubt`, and the `offers` that settle it."""
    found: dict[str, Any] = {"reading": None, "doubt": None, "offers": [], "columns": []}
    questions: list[Intake] = []
    try:
        questions = outside_ratings.read(ratings, options)
        found["reading"] = reading(questions, [Scores(from_ratings=_metrics(questions))])
    except Undecided as undecided:
        offers = [asdict(offer) | {"arguments": as_arguments(offer.options)} for offer in undecided.offers]
        found |= {"doubt": undecided.doubt, "offers": offers}
    except BadInput as refusal:
        found["doubt"] = str(refusal)
    with suppress(BadInput):  # the doubt already says why there is no table to show
        layout = options.layout()
        table = crowd.unpacked(as_saved(ratings[0], layout), layout.names())
        found["columns"] = _columns(table, _roles(questions) if questions else _usual_roles(table, options))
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


def _metrics(questions: Sequence[Intake]) -> list[str]:
    within = (file.table for intake in questions for file in outside_ratings.scores_within(intake))
    return [table.heading(column) for table in within for column in table.columns if column not in ROLES]


def _roles(questions: Sequence[Intake]) -> dict[str, str]:
    """By heading: the option that gives a column its role. `system[]` is one of a list under `system`."""
    tables = [intake.table for intake in questions]
    origins = {role: set(headings) for role, headings in role_origins(tables).items()}
    roles = {table.heading(c): "stated" for table in tables for c in table.columns if c in STATED}
    roles |= dict.fromkeys(_metrics(questions), "metric")
    for heading in {heading for headings in origins.values() for heading in headings}:
        own = [role for role, headings in origins.items() if heading in headings]
        roles[heading] = _role(own, one_of_several=len(questions) > 1 and not origins[NAME])
    return roles


def _role(filled: Collection[str], *, one_of_several: bool) -> str:
    """Of a column that fills these roles. `one_of_several`: each question has a column of ratings."""
    for role in ("transcript", "expected_text"):
        if role in filled:
            return role
    if "rating" in filled:
        across = [f"{role}[]" for role in ("system", "listener", "utterance") if role in filled]
        return "questions[]" if one_of_several else next(iter(across), "rating")
    if "file" in filled or {"system", "utterance"} <= {*filled}:
        return "file"
    return next(_OPTIONS.get(role, role) for role in filled)


def _usual_roles(table: Table, options: Options) -> dict[str, str]:
    """Of a table that is not read yet: those that the user gave, or that a heading leaves no doubt of."""
    roles = dict.fromkeys(map(table.heading, table.columns), "open")
    with suppress(BadInput):
        roles |= {table.heading(c): "ignore" for names in options.ignore for c in find_columns(table, names)}
    for role in ROLES:
        named = {role: heading} if (heading := getattr(options, role)) else {}
        with suppress(BadInput):
            if role in (own := name_roles(table, [role], named, surely=True)).columns:
                roles[own.heading(role)] = role
    for role in ("system", "listener", "utterance", "questions"):
        with suppress(BadInput):
            if lists_columns(table, names := getattr(options, role) or ""):
                roles |= {table.heading(column): f"{role}[]" for column in find_columns(table, names)}
    return roles
