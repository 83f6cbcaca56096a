"""How scores.csv and ratings.csv carry what is known of each row's utterance and system.

Such columns may hold numbers, and may have any name. So the table lists them in one more column,
`metadata_columns`, and a reader sets them aside before it looks for ratings or metrics.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from earmark.formats.corpus.records import System, Utterance
from earmark.formats.tables.table import Table, column_name, parse_number

LIST = "metadata_columns"
_FIELDS = ("text", "speaker", "language")  # not the prompt: its path is relative to another file
_STEPS = {"system": "step", "system_a": "step_a", "system_b": "step_b"}
_PREFIX = "meta_"  # of a user's column whose name is taken


class MetadataColumns:
    """For writing. `taken`: the names that the table's other columns have, or could have."""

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


def metadata_columns(table: Table) -> list[str]:
    """Those that the table lists, and the list itself."""
    if LIST not in table.columns:
        return []
    listed = {_key(name) for cell in table.values(LIST) for name in cell.split()}
    return [column for column in table.columns if column == LIST or _key(column) in listed]


def _key(name: str) -> str:
    """Equal for names that a reader takes for one. R writes a dot in place of any sign."""
    return re.sub(r"[\W_]", "", name.lower()) or name


@dataclass(frozen=True)
class Metadata:
    """What is known of utterances and systems, by their names."""

    utterances: Mapping[str, Utterance] = field(default_factory=dict)
    systems: Mapping[str, System] = field(default_factory=dict)

    @classmethod
    def read(cls, tables: Sequence[Table], first: Iterable[Utterance] = ()) -> "Metadata":
        """From the columns that the tables list. Where two disagree, the earlier holds."""
        known = {utterance.name: cells_of(utterance) for utterance in first}
        steps: dict[str, int] = {}
        for table in tables:
            listed = metadata_columns(table)
            described = [column for column in listed if column not in {*_STEPS.values(), LIST}]
            for name, row in {row.text("utterance"): row for row in table.rows if described}.items():
                cells = {c.removeprefix(_PREFIX): row.text(c) for c in described if row.text(c)}
                known[name] = cells | known.get(name, {})
            for system, step in _STEPS.items():
                for row in table.rows if step in listed else ():
                    if (number := parse_number(row.text(step))) is not None:
                        steps.setdefault(row.text(system), int(number))
        return cls(
            {name: _utterance(name, cells) for name, cells in known.items() if cells},
            {name: System(name, step=step) for name, step in steps.items()},
        )


def _utterance(name: str, cells: Mapping[str, str]) -> Utterance:
    columns = {column: cell for column, cell in cells.items() if column not in _FIELDS}
    return Utterance(name, **{name: cells.get(name) for name in _FIELDS}, columns=columns)
