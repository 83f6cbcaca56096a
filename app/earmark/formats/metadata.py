"""How scores.csv and ratings.csv carry what is known of each row's utterance and system.

Such columns may hold numbers, and may have any name. So the table lists them in one more column,
`metadata_columns`, and a reader sets them aside before it looks for ratings or metrics.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from earmark.formats.corpus.records import System, Utterance
from earmark.formats.names import in_order
from earmark.formats.tables.table import Table, column_name

LIST = "metadata_columns"
_FIELDS = ("text", "speaker", "language")  # not the prompt: its path is relative to another file
_STEPS = {"system": "step", "system_a": "step_a", "system_b": "step_b"}
NEVER_METRICS = (*_FIELDS, *_STEPS.values())  # in any tool's table
_STEP = re.compile(r"(\d{1,3}(?:[,.\s]\d{3}){1,5}|\d{1,18})(?:[.,]0+)?")  # also 50,000 and 50000.0
_PREFIX = "meta_"  # of a user's column whose name is taken


class MetadataColumns:
    """For writing. `taken`: the names that the table's other columns have, or could have.

    Each of `system`, `system_a` and `system_b` among them gets a column for its step.
    """

    def __init__(
        self, utterances: Iterable[Utterance], systems: Iterable[System], *, taken: Collection[str]
    ) -> None:
        reserved = {*map(_key, [*taken, *_STEPS.values(), LIST])}

        def heading(name: str) -> str:
            return _PREFIX + name if _key(name) in reserved or name.startswith(_PREFIX) else name

        known = {utterance.name: cells_of(utterance) for utterance in utterances}
        # Sorted, since a database need not keep the user's order.
        names = {name for cells in known.values() for name in cells}
        listed = [*map(heading, [*(name for name in _FIELDS if name in names), *sorted(names - {*_FIELDS})])]
        self._cells = {u: {heading(name): cell for name, cell in known[u].items()} for u in known}
        self._steps = {system.name: system.step for system in systems if system.step is not None}
        self._step_columns = [step for system, step in _STEPS.items() if self._steps and system in taken]
        listed += self._step_columns
        self._list = " ".join(map(column_name, listed))
        self.columns = [*listed, LIST] if listed else []

    def cells(self, utterance: str, *systems: str) -> dict[str, str | int | None]:
        """For the row of one system, or of a pair."""
        if not self.columns:
            return {}
        steps = dict(zip(self._step_columns, map(self._steps.get, systems), strict=False))
        return dict.fromkeys(self.columns) | self._cells.get(utterance, {}) | steps | {LIST: self._list}


def cells_of(utterance: Utterance) -> dict[str, str]:
    """What is known of it, by the name of the column."""
    return {name: cell for name in _FIELDS if (cell := getattr(utterance, name))} | dict(utterance.columns)


def listed_columns(table: Table) -> list[str]:
    """Those that the table lists, and the list itself."""
    if LIST not in table.columns:
        return []
    listed = {_key(name) for cell in table.values(LIST) for name in cell.split()}
    return [column for column in table.columns if column == LIST or _key(column) in listed]


def without_metadata(table: Table, *, but: Collection[str] = ()) -> Table:
    """As if the file never had the columns that it lists. `but`: those that the user's options name."""
    columns = {*listed_columns(table)} - {*map(column_name, but)}
    headings = {*map(table.heading, columns)}
    return replace(table.without(columns), typed=[h for h in table.typed if h not in headings])


def lost_its_list(table: Table) -> bool:
    """After `without_metadata`: whether it is Earmark's table of scores, and still has such columns."""
    return "signature" in table.columns and any(
        c in NEVER_METRICS or c.startswith(_PREFIX) for c in table.columns
    )


def _key(name: str) -> str:
    """Equal for names that a reader takes for one. R writes a dot in place of any sign."""
    return re.sub(r"[\W_]", "", name.lower()) or name


@dataclass(frozen=True)
class Metadata:
    """What is known of utterances and systems, by their names."""

    utterances: Mapping[str, Utterance] = field(default_factory=dict)
    steps: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, tables: Iterable[Table]) -> "Metadata":
        """From the columns that the tables list."""
        found = cls()
        for table in (table for table in tables if LIST in table.columns):
            listed = listed_columns(table)
            described = [column for column in listed if column not in {*_STEPS.values(), LIST}]
            utterances = {
                name: _utterance(
                    name, {c.removeprefix(_PREFIX): row.text(c) for c in described if row.text(c)}
                )
                for name, row in {row.text("utterance"): row for row in table.rows}.items()
            }
            found |= cls(utterances, _steps(table, listed))
        return found

    @classmethod
    def in_plain_columns(cls, tables: Iterable[Table], *, also: str | None) -> "Metadata":
        """From any tool's table. A column describes the utterances only if each has one value in it."""
        found, wanted = cls(), dict.fromkeys([*_FIELDS, column_name(also or "")])
        for table in tables:
            cells: dict[str, dict[str, str]] = defaultdict(dict)
            for column in (c for c in wanted if c in table.columns and "utterance" in table.columns):
                pairs = {(row.text("utterance"), row.text(column)) for row in table.rows if row.text(column)}
                for name, cell in pairs if len(dict(pairs)) == len(pairs) else ():
                    cells[name][column] = cell
            utterances = {name: _utterance(name, own) for name, own in cells.items()}
            found |= cls(utterances, _steps(table, table.columns))
        return found

    def __or__(self, other: "Metadata") -> "Metadata":
        """What either knows. Where they disagree, the first holds."""
        utterances = {**other.utterances, **self.utterances}
        for name in self.utterances.keys() & other.utterances.keys():
            utterances[name] = _utterance(name, cells_of(other.utterances[name]) | cells_of(utterances[name]))
        return Metadata(utterances, {**other.steps, **self.steps})

    def about(self, stimuli: Collection[tuple[str, str]]) -> "Metadata":
        """Only what is known of these pairs of system and utterance, in natural order."""
        systems, utterances = in_order(s for s, _ in stimuli), in_order(u for _, u in stimuli)
        return Metadata(
            {name: self.utterances[name] for name in utterances if name in self.utterances},
            {name: self.steps[name] for name in systems if name in self.steps},
        )

    def to_dict(self) -> dict[str, object]:
        """With single spaces, as the cells would come back from any file."""
        rows = [
            {"utterance": name} | {column: " ".join(cell.split()) for column, cell in sorted(cells.items())}
            for name, utterance in self.utterances.items()
            if (cells := cells_of(utterance))
        ]
        return {"utterances": rows, "steps": dict(self.steps)}


def _steps(table: Table, columns: Collection[str]) -> dict[str, int]:
    """None, if a system has several: the column then counts something else, such as a listener's pages."""
    found = {
        (row.text(system), int(re.sub(r"\D", "", step[1])))
        for system, column in _STEPS.items()
        for row in (table.rows if column in columns else ())
        if (step := _STEP.fullmatch(row.text(column)))
    }
    return dict(found) if len(dict(found)) == len(found) else {}


def _utterance(name: str, cells: Mapping[str, str]) -> Utterance:
    columns = {column: cell for column, cell in cells.items() if column not in _FIELDS}
    return Utterance(name, **{name: cells.get(name) for name in _FIELDS}, columns=columns)
