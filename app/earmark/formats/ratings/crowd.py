"""Crowd platforms' batch files, and the votes that the P.808 toolkit makes of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from earmark.errors import BadInput
from earmark.formats.ratings.vocabulary import QUESTION_NAME, squashed
from earmark.formats.tables.limits import check_shape
from earmark.formats.tables.table import Row, Table, column_name

_TASK = re.compile(r"(input|answer)\.(.+)")  # what the worker was given, and gave back
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")
_P808_QUESTION = re.compile(r"[CD]?MOS(_\w+)?", re.IGNORECASE)
UNPROCESSED = "reference"  # what the clips of a CCR test were compared with


def without_rejected(table: Table) -> Table:
    status = next((column for column in table.columns if squashed(column) == "assignmentstatus"), None)
    if status is None:
        return table
    return table.keeping([row for row in table.rows if row.text(status).lower() != "rejected"], "as rejected")


def unpacked(table: Table, named: Sequence[str]) -> Table:
    """A batch file has a row for each task of several clips: Answer.rating_2 rates Input.audio_2."""
    of_task = {column: found for column in table.columns if (found := _TASK.fullmatch(column))}
    if {found[1] for found in of_task.values()} != {"input", "answer"}:
        return table
    series = _series(table, list(of_task))
    in_series = {column for members in series.values() for column in members.values()}
    if in_series & {*map(column_name, named)}:  # the user asks for one of them
        return table
    numbers = list(next(iter(series.values()), [0]))
    check_shape(table.source, rows=len(numbers) * len(table.rows))
    single = [c for c in table.columns if c not in in_series]
    typed = [*map(table.heading, single), *series]
    # Drop the platform's columns: they describe the task, and could be mistaken for answers.
    wanted = {"workerid", *map(squashed, named)}
    kept = {_plain(c): c for c in single if c in of_task or squashed(c) in wanted}
    rows = [
        Row(
            row.source,
            row.line,
            {name: row.text(column) for name, column in kept.items()}
            | {_plain(heading): row.text(members[number]) for heading, members in series.items()},
        )
        for row in table.rows
        for number in numbers
    ]
    headings = {name: table.heading(column) for name, column in kept.items()} | {_plain(h): h for h in series}
    inputs = [_plain(heading) for heading in series if heading.lower().startswith("input")]
    rows = [row for row in rows if not inputs or any(map(row.text, inputs))]  # a last task may be short
    return replace(table, columns=list(headings), rows=rows, headings=headings, typed=typed, origins={})


def _series(table: Table, columns: Sequence[str]) -> dict[str, dict[int, str]]:
    """By a heading such as Input.audio_N: the column for each number."""
    found: dict[str, dict[int, str]] = {}
    for column in columns:
        if parts := _NUMBERED.fullmatch(table.heading(column)):
            found.setdefault(f"{parts[1]}N{parts[3]}", {})[int(parts[2][:9])] = column
    several = {heading: members for heading, members in found.items() if len(members) > 1}
    inputs, answered = (
        [members.keys() for heading, members in several.items() if heading.lower().startswith(side)]
        for side in ("input", "answer")
    )
    if not (inputs and answered):
        return {}
    if not (shared := [numbers for numbers in inputs if numbers in answered]):
        raise BadInput(
            f"{table.source}: its columns {', '.join(several)} are numbered differently, so it is not plain "
            "which answer belongs to which clip; number them alike"
        )
    numbers = max(shared, key=len)
    return {heading: members for heading, members in several.items() if members.keys() == numbers}


def _plain(heading: str) -> str:
    """Input.audio_N is `audio`."""
    return column_name(re.sub(r"(?i:^(input|answer)\.)|_?N(?![a-zA-Z])", "", heading)) or column_name(heading)


def with_p808_questions(table: Table) -> Table:
    several = len(_p808_kinds(table)) > 1 and QUESTION_NAME not in table.columns
    return table.renamed({_question_type(table): QUESTION_NAME}) if several else table


def is_ccr(table: Table) -> bool:
    return _p808_kinds(table) == {"CMOS"}


def as_comparisons(table: Table) -> Table:
    """The toolkit has turned each vote so that it is positive if the processed clip is better."""
    cells = {"system_a": [UNPROCESSED] * len(table.rows), "test_method": ["cmos"] * len(table.rows)}
    table = table.with_columns(cells, origin=table.origin(_question_type(table)))
    systems = [row.text("system") for row in table.rows]
    return table.with_columns({"system_b": systems}, origin=table.origin("system"))


def _question_type(table: Table) -> str:
    return next((column for column in table.columns if squashed(column) == "questiontype"), "")


def _p808_kinds(table: Table) -> set[str]:
    if not (column := _question_type(table)) or "vote" not in map(squashed, table.typed):
        return set()
    kinds = table.values(column)
    return {*map(str.upper, kinds)} if all(map(_P808_QUESTION.fullmatch, kinds)) else set()
