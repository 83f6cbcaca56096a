import pytest

from earmark.formats.corpus.records import System, Utterance
from earmark.formats.metadata import Metadata, MetadataColumns, without_metadata
from earmark.formats.ratings.headers import read_table
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import write_csv

SYSTEMS = [System("early", step=0), System("late", step=9000), System("other")]


def written(utterances, columns, rows, systems=SYSTEMS):
    """Each row is an utterance and its systems."""
    metadata = MetadataColumns(utterances, systems, taken=[*columns, "rating"])
    cells = [dict(zip(columns, row, strict=True)) | metadata.cells(*row) for row in rows]
    return read_table(File("t.csv", write_csv([*columns, *metadata.columns], cells).encode()))


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("length", "length"),
        ("rating", "meta_rating"),
        ("ra.ting", "meta_ra.ting"),
        ("step", "meta_step"),
        ("metadata_columns", "meta_metadata_columns"),
        ("meta_rating", "meta_meta_rating"),
        ("=1+1", "=1+1"),
        ("长度", "长度"),
    ],
)
def test_a_users_column_comes_back_under_its_name(name, heading):
    utterance = Utterance("u", "Hi, there", "007", language="en", columns={name: "3"})
    table = written([utterance], ["utterance", "system"], [("u", "early"), ("u", "late"), ("v", "other")])
    assert table.columns[2:] == ["text", "speaker", "language", heading, "step", "metadata_columns"]
    assert without_metadata(table).columns == ["utterance", "system"]
    read = Metadata.read([table])
    assert (read.utterances["u"], read.steps) == (utterance, {"early": 0, "late": 9000})


def test_a_pair_has_a_step_for_each_side():
    table = written(
        [], ["utterance", "system_a", "system_b"], [("u", "late", "other"), ("u", "other", "early")]
    )
    assert [(row.text("step_a"), row.text("step_b")) for row in table.rows] == [("9000", ""), ("", "0")]
    assert Metadata.read([table]).steps == {"late": 9000, "early": 0}


def test_with_nothing_known_no_column_is_added():
    metadata = MetadataColumns([Utterance("u", prompt="p.wav")], [System("a", group="g")], taken=["system"])
    assert (metadata.columns, metadata.cells("u", "a")) == ([], {})


def test_where_two_tables_disagree_the_first_holds():
    first = Metadata({"u": Utterance("u", speaker="007")}, {"a": 1})
    second = Metadata({"u": Utterance("u", speaker="7", columns={"set": "hard"})}, {"a": 2, "b": 3})
    assert first | second == Metadata(
        {"u": Utterance("u", speaker="007", columns={"set": "hard"})}, {"a": 1, "b": 3}
    )


@pytest.mark.parametrize("cell", ["50000", "50000.0", "50000,00", "50,000", "50.000", "50 000"])
def test_a_step_survives_a_spreadsheets_format(cell):
    table = read_table(File("t.csv", f"system;utterance;step;metadata_columns\na;u;{cell};step\n".encode()))
    assert Metadata.read([table]).steps == {"a": 50_000}
