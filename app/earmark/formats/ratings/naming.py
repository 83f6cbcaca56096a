"""Gives each rating its system and sentence, from a file name or id where no column has them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from earmark.errors import Unclear, Way
from earmark.formats.corpus.ids import Pattern, path_parts, without_system
from earmark.formats.ratings.columns import count_distinct, holds_clips, present
from earmark.formats.ratings.splits import likely_splits, plain_split, sentence_in, system_folders
from earmark.formats.ratings.vocabulary import QUESTION_NAME
from earmark.formats.ratings.ways import each_as, no_column
from earmark.formats.tables.table import Table, column_name, some_of

ONE_SYSTEM = "all"
_ONLY_SENTENCES = Way({"pattern": "{utterance}"}, "they name only sentences")
_SIDES = ("system_a", "system_b")
_HOLDERS = ("file", "utterance", "system", "trial_id", "trial", "id")  # of ids


def with_stimuli(table: Table, pattern: Pattern | None, named: Collection[str] = ()) -> Table:
    """`named`: the roles whose columns the user has named."""
    if _are_clips_of_systems(table, _SIDES):
        return _pairs_of_clips(table, pattern)
    if "system" not in named and "file" not in table.columns and _are_clips_of_systems(table, ["system"]):
        table = table.renamed({"system": "file"})
    if pattern:
        table = _split_ids(table, pattern)
    elif "system_b" in table.columns:
        table.require("system_a")
    elif "system" not in table.columns:
        table = _with_systems(table)
    elif "system" not in named and _may_be_a_label(table):
        _refuse_ids_with_systems(table, table.heading("system") + " is the same in every row")
    if "file" in table.columns and "utterance" not in table.columns:
        table = _with_sentences(table)
    if {"system", "system_b"} & set(table.columns):
        return table
    return table.with_columns({"system": [ONE_SYSTEM] * len(table.rows)}, origin=())


def _are_clips_of_systems(table: Table, columns: Sequence[str]) -> bool:
    """True if they name clips from which the systems can be read. False if each file name is a system."""
    if not all(column in table.columns and holds_clips(table, column) for column in columns):
        return False
    names = list(dict.fromkeys(name for column in columns for name in table.values(column)))
    return bool(system_folders(names) or likely_splits(names))


def _pairs_of_clips(table: Table, pattern: Pattern | None) -> Table:
    """The files of both sides are named as those of single ratings would be."""
    rows = [replace(row, cells={"file": row.text(side)}) for side in _SIDES for row in table.rows]
    both = Table(table.source, ["file"], rows, {"file": table.listed(_SIDES)})
    named = with_stimuli(both, pattern).rows
    sides = {"system_a": named[: len(table.rows)], "system_b": named[len(table.rows) :]}
    for side, side_rows in sides.items():
        systems = [row.text("system") for row in side_rows]
        table = table.with_columns({side: systems}, origin=table.origin(side))
    if "utterance" in table.columns or "utterance" not in named[0].cells:
        return table
    sentences = [row.text("utterance") for row in sides["system_a"]]
    return table.with_columns({"utterance": sentences}, origin=table.origin("system_a"))


def _may_be_a_label(table: Table) -> bool:
    """One `model` throughout may be a predictor's name, and webMUSHRA's C1 is a placeholder."""
    return column_name(table.heading("system")) != "system" and len(table.values("system")) == 1


def _with_systems(table: Table) -> Table:
    for holder in present(table, *_HOLDERS):
        names = table.values(holder)
        if folders := system_folders(names):
            systems = [folders[row.name(holder)] for row in table.rows]
            if holder == "file":
                return table.with_columns({"system": systems}, origin=table.origin(holder))
            stems = [path_parts(row.text(holder))[-1] for row in table.rows]
            return table.with_columns({"system": systems, "utterance": stems}, origin=table.origin(holder))
        if holder == "file" and count_distinct(table, ["file", "utterance"]) > len(names):
            return table.renamed({"file": "system"})  # a name that has several sentences is a system
        in_one_folder = len({tuple(path_parts(name)[:-1]) for name in names}) == 1
        if in_one_folder and (pattern := plain_split(names)):
            return _split(table, holder, pattern)
    _refuse_ids_with_systems(table, "no column names the system")
    shapes = {re.sub(r"\d+", "0", name) for name in table.values("file")}
    if len(shapes) > 1 and "utterance" not in table.columns:  # not numbered alike, as sentences are
        raise Unclear(
            f"{table.source}: no column names the system, and each {table.heading('file')} may be one "
            f"({some_of(table.values('file'), 2)})",
            [*each_as(table, "system", ["file"]), _ONLY_SENTENCES],
        )
    return table


def _refuse_ids_with_systems(table: Table, cause: str) -> None:
    for holder in present(table, *_HOLDERS):
        if splits := likely_splits(names := table.values(holder)):
            ways = [Way({"pattern": split.pattern}) for split in splits]
            raise Unclear(
                f"{table.source}: {cause}, but the ids in {table.heading(holder)} may hold it "
                f"({some_of(names, 2)})",
                [*ways, _ONLY_SENTENCES],
            )


def _with_sentences(table: Table) -> Table:
    """A file's sentence is its name without the system's name."""
    stems = [path_parts(row.name("file"))[-1] for row in table.rows]
    are_systems = stems == [row.text("system") for row in table.rows]
    if are_systems or table.origin(QUESTION_NAME) == table.origin("file"):
        return table  # nothing is left of the names
    bare = [without_system(stem, row.text("system")) for stem, row in zip(stems, table.rows, strict=True)]
    return table.with_columns({"utterance": bare if all(bare) else stems}, origin=table.origin("file"))


def _split_ids(table: Table, pattern: Pattern) -> Table:
    """Applies the pattern to the column that it fits best."""

    def fitting_rows(column: str) -> int:
        fitting = {name for name in table.values(column) if pattern.match(name)}
        return sum(row.text(column) in fitting for row in table.rows)

    if not (holders := present(table, *_HOLDERS)):
        raise no_column(table, "file")
    return _split(table, max(holders, key=fitting_rows), pattern)


def _split(table: Table, holder: str, pattern: Pattern) -> Table:
    matches = {name: pattern.match(name) for name in table.values(holder)}
    found = []
    for row in table.rows:
        if not (fields := matches.get(row.text(holder))):
            raise row.error(f"{row.text(holder)!r} does not fit the pattern {pattern.text!r}")
        found.append(fields)
    ids = [row.text(holder) for row in table.rows]
    cells: dict[str, Sequence[str]] = {name: [fields[name] for fields in found] for name in pattern.fields}
    if "question" in cells:
        cells[QUESTION_NAME] = cells.pop("question")
    if holder == "utterance" and "system" in cells and "utterance" not in cells:
        cells["utterance"] = [*map(sentence_in, ids, cells["system"])]
    return table.with_columns({"file": ids} | cells, origin=table.origin(holder))
