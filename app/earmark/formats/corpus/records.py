"""What was said, by whom and from which prompt; and which system said it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

Description = dict[str, str | int]  # cells of a table's row, by column


@dataclass(frozen=True)
class Utterance:
    """A sentence that systems speak. None means not known."""

    name: str
    text: str | None = None
    speaker: str | None = None
    prompt: str | None = None  # the path of the clip whose voice was to be taken, as the user's table has it
    language: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # the user's further cells that are not empty


@dataclass(frozen=True)
class System:
    name: str
    group: str | None = None
    step: int | None = None  # of training, if the system is a checkpoint


def describe(
    utterance: Utterance | None, system: System | None = None, *, taken: Collection[str] = ()
) -> Description:
    """The known cells that a row of scores or ratings carries. They are never metrics.

    `taken` holds the table's other columns. A user's column with such a name gets a prefix.

    >>> said = Utterance("a1", speaker="p225", columns={"duration": "2.5"})
    >>> describe(said, System("run_500", step=500), taken=["duration"])
    {'speaker': 'p225', 'utterance_duration': '2.5', 'step': 500}
    """
    cells: dict[str, str | int | None] = {}
    if utterance:
        cells = {"speaker": utterance.speaker, "language": utterance.language}
        for column, cell in utterance.columns.items():
            name = column
            while name in taken or name in cells or name in ("group", "step"):
                name = f"utterance_{name}"
            cells[name] = cell
    if system:
        cells |= {"group": system.group, "step": system.step}
    return {column: cell for column, cell in cells.items() if cell is not None}


def description_columns(descriptions: Iterable[Description]) -> list[str]:
    """The columns that any row has: speaker and language, the user's columns, then group and step."""
    columns = dict.fromkeys(column for description in descriptions for column in description)
    places = {"speaker": -2, "language": -1, "group": 1, "step": 2}
    return sorted(columns, key=lambda column: places.get(column, 0))
