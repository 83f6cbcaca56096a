"""A pandas DataFrame as the CSV file that holds the same table. pandas is never imported."""

import csv
import io
from typing import Any, Protocol, runtime_checkable

import numpy as np

from earmark.errors import BadInput
from earmark.formats.tables.limits import check_shape


@runtime_checkable
class DataFrame(Protocol):
    """Enough of pandas.DataFrame to recognise one."""

    def itertuples(self) -> Any: ...


def frame_as_csv(frame: Any, name: str) -> bytes:
    """The index becomes the first columns, unless it only numbers the rows."""
    if frame.columns.nlevels > 1:
        raise BadInput(f"{name}: its columns have {frame.columns.nlevels} levels; give each column one name")
    check_shape(name, rows=len(frame), columns=len(frame.columns))
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    columns = [(level.name, level) for level in levels if _holds_data(level, frame)] + list(frame.items())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow("" if heading is None else _cell(heading) for heading, _ in columns)
    writer.writerows(zip(*(_cells(values) for _, values in columns), strict=True))
    return text.getvalue().encode("utf-8-sig", "replace")


def _holds_data(level: Any, frame: Any) -> bool:
    if level.name is None:
        return frame.index.nlevels == 1 and level.dtype.kind not in "iu"
    return level.name not in frame.columns  # set_index(drop=False) keeps the column too


def _cells(column: Any) -> list[str]:
    return ["" if missing else _cell(v) for v, missing in zip(column.array, column.isna(), strict=True)]


def _cell(value: object) -> str:
    """One missing value makes pandas store a whole column as floats, so the listener 12 becomes 12.0."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)
