import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from earmark.errors import BadInput, TooLarge
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import UNNAMED, column_name, find_table


def cells(frame):
    table = find_table(File.read(frame), lambda row: (1,) if "rating" in map(column_name, row) else None)
    return [dict(row.cells) for row in table.rows]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([12, None], ["12", ""]),
        ([3.0, 2.5], ["3", "2.5"]),
        (np.array([0.1, np.nan], np.float32), ["0.1", ""]),
        ([0.1 + 0.2, 1e-7], ["0.30000000000000004", "1e-07"]),
        (pd.array([2**60 + 1, None], "Int64"), ["1152921504606846977", ""]),
        (pd.Categorical(["Müller", None]), ["Müller", ""]),
        (pd.Categorical([4.0, None]), ["4", ""]),
        (np.array([5.0, pd.NA], object), ["5", ""]),
        (["007", "v1.0"], ["007", "v1.0"]),
        (['a;b|c\t"d", e', "two\nlines"], ['a;b|c\t"d", e', "two\nlines"]),
        (pd.to_datetime(["2024-02-01 10:00", None]), ["2024-02-01 10:00:00", ""]),
    ],
)
def test_cells_are_what_the_user_sees(column, expected):
    rows = cells(pd.DataFrame({"a;b;c;d": column, "rating": [1, 2]}))
    assert [row["a;b;c;d"] for row in rows] == expected


def test_the_index_is_read_unless_it_numbers_the_rows():
    frame = pd.DataFrame({"listener": [7, 8], "system": ["a", "b"], "rating": [1, 2]})
    last = {"listener": "8", "system": "b", "rating": "2"}
    assert cells(frame[frame.rating > 1]) == [last]
    for keys in ("listener", ["listener", "system"]):
        assert cells(frame.set_index(keys))[1] == cells(frame.set_index(keys, drop=False))[1] == last
    assert cells(pd.concat([frame, frame], keys=["x", "y"]))[3] == last
    assert cells(pd.DataFrame({"rating": [3]}, index=["a"])) == [{UNNAMED: "a", "rating": "3"}]


def test_refusals_name_the_cause():
    frame = pd.DataFrame({"listener": [7], "system": ["a"], "rating": [1]})
    with pytest.raises(BadInput, match="scores: its columns have 2 levels"):
        File.read(frame.pivot(index="listener", columns="system"), frame_name="scores")
    with pytest.raises(BadInput, match="a path or a pandas DataFrame, not Series"):
        File.read(frame.rating)
    with pytest.raises(TooLarge, match="1,000,000 rows"):
        File.read(pd.DataFrame({"rating": np.zeros(1_000_001)}))


def test_pandas_is_not_imported():
    code = "import sys, earmark.formats.tables.table; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
