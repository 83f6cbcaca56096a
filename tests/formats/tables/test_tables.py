import csv
import io
from random import Random

import pytest

from earmark.errors import BadInput
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import column_name, find_table, write_csv

COLUMNS = ["listener", "system", "rating"]
CLEAN = "listener,system,rating\n001,Müller,3.5\n002,Müller,4\n"


def read(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    table = find_table(
        File.read(tmp_path / "t.csv"), lambda cells: (len({*map(column_name, cells)} & {*COLUMNS}),)
    )
    table.check_decimal_marks("rating")
    return [(row.name("listener"), row.name("system"), row.number("rating")) for row in table.rows]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("3.5", '"3,5"'),
        CLEAN.replace("listener,system,rating", '"Listener","SYSTEM","Rating"'),
        "Ratings, by listener,,\n\n" + CLEAN.replace("\n0", "\n,,\n\n0"),
        CLEAN.replace("\n002", "\nlistener,system,rating\n002"),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    assert read(tmp_path, data) == [("001", "Müller", 3.5), ("002", "Müller", 4)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "the file is empty"),
        ((CLEAN * 20).replace("002", "0\x002", 1), "row 3: a NUL"),
        (CLEAN.replace("3.5", "3,5"), "row 2: 4 cells under 3 columns"),
        (CLEAN.replace(",4", ',"1,234"'), "row 3: rating mixes decimal points and commas"),
        (CLEAN.replace(",4", ",good"), "row 3: the rating 'good' is not a number"),
        (CLEAN.replace(",4", ",inf"), "not a number"),
        (CLEAN.replace("002", ""), "row 3: the listener is empty"),
        (CLEAN.replace("3.5", '"3.5'), "broken quoting"),
        (CLEAN.replace("rating", "rating,Rating"), "two columns are named rating"),
    ],
)
def test_ambiguous_files_name_the_cause(tmp_path, data, cause):
    with pytest.raises(BadInput, match=f"t.csv.*{cause}"):
        read(tmp_path, data)


@pytest.mark.parametrize("name", ["=1+1", "+20Hz", "-5dB", "@home", "'=quoted"])
def test_names_stay_text_in_a_spreadsheet_and_come_back(tmp_path, name):
    text = write_csv(["listener", "system", "rating"], [{"listener": "a", "system": name, "rating": -1}])
    assert text.splitlines()[1] == f"a,'{name},-1"
    assert read(tmp_path, text) == [("a", name, -1)]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_the_delimiter_is_found_whatever_the_cells_hold(delimiter):
    columns = {
        "rating, 1-5": ["3,5", "4,25"],
        "text": ["Yes, he said.", "No, no, no.", 'He said "go"; she went.', "It's late,\nisn't it?"],
        "note; if any": ["", "ok; fine"],
        "file": ["a|b|c.wav"],
        "listener": ["L1"],
    }
    rng = Random(0)
    for _ in range(100):
        header = rng.sample(list(columns), rng.randint(2, 5))
        rows = [[rng.choice(columns[name]) for name in header] for _ in range(rng.choice([10, 60]))]
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([header, *rows])
        table = find_table(File("t.csv", text.getvalue().encode()), lambda cells: (1,))
        assert [list(row.cells.values()) for row in table.rows] == [row for row in rows if any(row)]
