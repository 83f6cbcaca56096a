"""A workbook's sheets as rows of text, read in a child process.

calamine allocates the whole rectangle around a sheet's cells and unpacks without limit, so a small file
can take gigabytes; and it aborts the process when memory runs out.
"""

import io
import json
import subprocess
import sys
import zipfile
from functools import cache

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from earmark.errors import BadInput, TooLarge
from earmark.formats.archives import open_zip
from earmark.formats.tables.limits import check_cell, check_shape, check_table_size

MAX_MEMORY_BYTES = 2 * 2**30
MAX_SECONDS = 120

Sheets = dict[str, list[list[str]]]
_REFUSALS = {kind.__name__: kind for kind in (BadInput, TooLarge)}


def read_workbook(data: bytes, name: str, *, named: str | None) -> Sheets:
    """The sheet `named`, or all that are visible."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        check_table_size(sum(entry.file_size for entry in open_zip(io.BytesIO(data), name).infolist()), name)
    request = json.dumps([name, named]).encode() + b"\n" + data
    try:
        reader = subprocess.run(
            [sys.executable, "-P", "-m", __name__], input=request, capture_output=True, timeout=MAX_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise TooLarge(
            f"{name}: reading it takes over the limit of {MAX_SECONDS} s; save it as CSV"
        ) from error
    if reader.returncode:
        raise BadInput(
            f"{name}: a damaged workbook, or one past the limit of {MAX_MEMORY_BYTES // 2**20} MB of memory. "
            "Delete any cells far from the table, or save it as CSV"
        ) from RuntimeError(reader.stderr.decode(errors="replace"))
    answer = json.loads(reader.stdout)
    if "refusal" in answer:
        raise _REFUSALS[answer["refusal"]](answer["message"])
    return dict(answer["sheets"])


def _answer_request() -> None:
    if sys.platform == "linux":  # other systems do not enforce it
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    name, named = json.loads(sys.stdin.buffer.readline())
    try:
        print(json.dumps({"sheets": _sheets(sys.stdin.buffer.read(), name, named)}))
    except BadInput as error:
        print(json.dumps({"refusal": type(error).__name__, "message": str(error)}))


def _sheets(data: bytes, name: str, named: str | None) -> Sheets:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if named is not None and named not in book.sheet_names:
            raise BadInput(f"{name}: no sheet named {named}; it has {', '.join(book.sheet_names)}")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        titles = visible if named is None else [named]
        return {title: _cells(book.get_sheet_by_name(title), name) for title in titles}
    except CalamineError as error:
        raise BadInput(f"{name}: not a readable workbook ({error}); save it as xlsx or CSV") from error


def _cells(sheet: CalamineSheet, name: str) -> list[list[str]]:
    """A workbook stores the id 12 as 12.0, and a name merged down several rows only in the first."""

    @cache  # most cells repeat, and then share one string
    def checked(text: str) -> str:
        check_cell(text, name)
        return text

    last_row, last_column = sheet.end or (0, 0)
    check_shape(name, rows=last_row, columns=last_column + 1)
    rows = [
        [checked(f"{cell:.15g}" if isinstance(cell, float) else str(cell)) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


if __name__ == "__main__":
    _answer_request()
