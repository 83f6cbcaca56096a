"""Several files of ratings as batches of one test."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path, PurePath

from earmark.errors import BadInput, TooLarge, file_errors
from earmark.formats.names import natural_key
from earmark.formats.ratings.columns import SOURCE_FILE
from earmark.formats.tables.limits import check_table_size
from earmark.formats.tables.sheets import TABLES, File, TableSource
from earmark.formats.tables.table import Row, Table, some_of, stack

MAX_FILES = 10_000
_ROLES = ("listener", "system", "system_a", "utterance", "transcript")
_OF_AN_EXPORT = {"listener", "position", "answered_at", "test_method"}
_PLACE = ("listener", "position", "question_name")  # of an answer in an export


def read_files(sources: Sequence[TableSource]) -> list[File]:
    """A folder stands for the tables in it. A file that is named twice is read once."""
    paths = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    found = [file for path in paths for file in (_tables_in(path) if path.is_dir() else [path])]
    if len(found) > MAX_FILES:
        raise TooLarge(
            f"{paths[0]}: {len(found):,} files of ratings are more than the limit of {MAX_FILES:,}"
        )
    frames = [source for source in sources if not isinstance(source, str | PathLike)]
    distinct: list[TableSource] = [*frames, *{path.resolve(): path for path in found}.values()]
    files, size = [], 0
    for number, source in enumerate(distinct, 1):
        name = f"DataFrame {number} of ratings" if frames[1:] else "the DataFrame of ratings"
        files.append(File.read(source, frame_name=name))
        check_table_size(size := size + len(files[-1].data), "the files of ratings together")
    return files


def _tables_in(folder: Path) -> list[Path]:
    with file_errors(folder):
        inside = [path for path in folder.iterdir() if path.suffix.lower() in TABLES and path.is_file()]
    # Finder and Excel leave files of their own beside the user's.
    if not (tables := [path for path in inside if not path.name.startswith((".", "~$"))]):
        raise BadInput(f"{folder}: no CSV or TSV file, and no workbook, is in this folder")
    return sorted(tables, key=lambda path: natural_key(path.name))


def as_one_test(tables: Sequence[Table], read: Callable[[Table], Table]) -> Table:
    """Files with the same columns are read as one: one listener's file is too small to show the roles."""
    if len(tables) == 1:
        return read(tables[0])
    labels = _labels([table.source for table in tables])
    tables, experiments = _exports_apart(tables, labels)
    alike: dict[frozenset[str], list[Table]] = {}
    for table, label in zip(tables, labels, strict=True):
        labelled = table.with_columns({SOURCE_FILE: [label] * len(table.rows)}, origin=[SOURCE_FILE])
        alike.setdefault(frozenset(table.columns), []).append(labelled)
    parts = [read(_stacked(same_columns)) for same_columns in alike.values()]
    _refuse_copies(tables, parts)
    _refuse_other_tests([part for part in parts if part.rows])
    table = _stacked([_with_distinct_listeners(part) for part in parts] if parts[1:] else parts)
    if experiments > 1 and table.values("test_looks"):
        raise BadInput(
            f"{table.source}: these are {experiments} experiments, and the verdicts of one that could stop "
            "early hold only for its own ratings; give each as NAME=FILE"
        )
    return replace(table, batches=f"{len(tables):,} files, {_ids_in_words(table, experiments)}")


def _labels(names: Sequence[str]) -> list[str]:
    """The shortest form of the files' names that tells them apart."""
    for labels in ([PurePath(name).stem for name in names], names):
        if len(set(labels)) == len(labels):
            return list(labels)
    return [f"{name} {number}" for number, name in enumerate(names, 1)]


def _stacked(tables: Sequence[Table]) -> Table:
    return stack(some_of([table.source for table in tables], 2), tables)


def _exports_apart(tables: Sequence[Table], labels: Sequence[str]) -> tuple[list[Table], int]:
    """Keeps the L001 of different experiments apart, and drops repeated rows. Also counts the experiments."""
    experiments: dict[str, dict[tuple[str, ...], Row]] = {}  # their latest answers, by their first file
    belongs: dict[str, str] = {}  # each export's experiment
    exports = [pair for pair in zip(tables, labels, strict=True) if set(pair[0].columns) >= _OF_AN_EXPORT]
    for table, label in exports:
        belongs[label] = next((name for name, seen in experiments.items() if _continues(table, seen)), label)
        experiments.setdefault(belongs[label], {}).update((_place(row), row) for row in table.rows)
    # The latest export knows best who has finished, and what the budget is.
    for table, label in sorted(exports, key=lambda pair: max(pair[0].values("answered_at"), default="")):
        experiments[belongs[label]].update((_place(row), row) for row in table.rows)
    parted = []
    for table, label in zip(tables, labels, strict=True):
        if (experiment := belongs.get(label)) is None:
            parted.append(table)
            continue
        rows = [row for row in table.rows if experiments[experiment][_place(row)] is row]
        once = table.keeping(rows, "as another export of that experiment has them too")
        parted.append(_qualified(once, experiment) if len(experiments) > 1 else once)
    return parted, len(experiments)


def _place(row: Row) -> tuple[str, ...]:
    return tuple(map(row.text, _PLACE))


def _continues(export: Table, seen: dict[tuple[str, ...], Row]) -> bool:
    """Exports of one experiment agree on what L001 answered at each position, and when."""
    same = [
        all(row.text(column) == other.text(column) for column in ("answered_at", "utterance", "rating"))
        for row in export.rows
        if (other := seen.get(_place(row)))
    ]
    return sum(same) >= len(same) / 2


def _qualified(table: Table, label: str) -> Table:
    names = [f"{row.text('listener')} ({label})" for row in table.rows]
    return table.with_columns({"listener": names}, origin=table.origin("listener"))


def _with_distinct_listeners(part: Table) -> Table:
    """Where a file has no ids, Earmark numbers its listeners. These are not the same as in another file."""
    numbered = "listener" in part.columns and not part.origin("listener")
    return _qualified(part, part.source) if numbered else part


def _refuse_copies(tables: Sequence[Table], parts: Sequence[Table]) -> None:
    """A copy of a file would count twice. Where each file is a listener, equal files are allowed."""
    if any(part.origin("listener") == [SOURCE_FILE] for part in parts):
        return
    first: dict[tuple[tuple[str, ...], ...], Table] = {}
    for table in (table for table in tables if table.rows):
        other = first.setdefault(tuple(tuple(row.cells.values()) for row in table.rows), table)
        if other is not table:
            raise BadInput(f"{table.source}: it is a copy of {other.source}; give only one of them")


def _refuse_other_tests(parts: Sequence[Table]) -> None:
    for part in parts[1:]:
        for role in _ROLES:
            if (role in part.columns) != (role in parts[0].columns):
                having, lacking = (part, parts[0]) if role in part.columns else (parts[0], part)
                raise BadInput(
                    f"{lacking.source}: it has no column for the {role}, as {having.source} has, "
                    "so they are not batches of one test"
                )


def _ids_in_words(table: Table, experiments: int) -> str:
    if experiments > 1:
        return f"exports of {experiments} experiments, whose listeners are different people"
    files = Counter(listener for listener, _ in {(row.text("listener"), row.source) for row in table.rows})
    shared = sum(count > 1 for count in files.values())
    return f"in which equal ids are one person ({shared:,} in several files)"
