"""A DataFrame gives the report of the file that holds the same table."""

import numpy as np
import pandas as pd
import pytest

import earmark
from earmark.errors import BadInput

KEYS = ["system", "utterance"]
RATINGS = pd.DataFrame(
    [(who, s, u, 1 + (len(s) + u * who) % 5) for who in (7, 8, 12) for s in ("a", "bb") for u in (1, 2, 30)],
    columns=["listener", *KEYS, "rating"],
)
SCORES = RATINGS[KEYS].drop_duplicates().assign(pesq=[1.5, 2.25, np.nan, 4, 3.5, 3])
UTTERANCES = pd.DataFrame({"utterance": [1, 2, 30], "speaker": [19, np.nan, 26], "set": ["x", "y", None]})


def with_floats(table):
    return table.astype({column: float for column in ("listener", "utterance") if column in table})


FORMS = {
    "plain": lambda table: table,
    "ids as floats": with_floats,
    "categoricals": lambda table: with_floats(table).astype("category"),
    "nullable": lambda table: table.convert_dtypes(),
    "named index": lambda table: table.set_index("utterance"),
    "MultiIndex": lambda table: with_floats(table).set_index([key for key in KEYS if key in table]),
    "shuffled": lambda table: table.sample(frac=1, random_state=1),
}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, table in {"r": RATINGS, "s": SCORES, "u": UTTERANCES.convert_dtypes()}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return earmark.analyze(folder / "r.csv", scores=folder / "s.csv", utterances=folder / "u.csv").to_dict()


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_files_report(expected, form):
    report = earmark.analyze(form(RATINGS), scores=form(SCORES), utterances=form(UTTERANCES)).to_dict()
    assert report == expected
    assert [one["listener"] for one in report["listeners"]] == ["7", "8", "12"]
    assert [one["mean"] for one in report["systems"]] == pytest.approx(
        RATINGS.groupby("system").rating.mean().tolist()
    )
    assert (report["correlations"][0]["n"], report["utterances"][0]["speaker"]) == (5, "19")


def test_a_missing_rating_is_left_out_and_a_missing_listener_is_refused():
    report = earmark.analyze(RATINGS.assign(rating=RATINGS.rating.mask(RATINGS.index < 2)))
    assert (report.questions[0].n_ratings, report.questions[0].notes) == (
        16,
        ["Rows left out for having no rating: 2."],
    )
    with pytest.raises(BadInput, match="the DataFrame of ratings, row 2: the listener is empty"):
        earmark.analyze(RATINGS.assign(listener=RATINGS.listener.mask(RATINGS.index == 0)))


def test_a_pivot_and_batches_are_read_too(expected, tmp_path):
    wide = RATINGS.pivot_table(index=["listener", "utterance"], columns="system", values="rating")
    assert earmark.analyze(wide, html=tmp_path / "report.html").to_dict()["systems"] == expected["systems"]
    RATINGS[12:].to_csv(tmp_path / "last.csv", index=False)
    batches = [RATINGS[:6], RATINGS[6:12], tmp_path / "last.csv"]
    assert earmark.analyze(batches).to_dict()["systems"] == expected["systems"]


@pytest.mark.parametrize("wrong", [RATINGS.to_dict(), RATINGS.rating, RATINGS.to_numpy(), 3])
@pytest.mark.parametrize("argument", ["path", "scores", "utterances"])
def test_anything_else_is_refused(argument, wrong):
    with pytest.raises(BadInput, match="DataFrame"):
        earmark.analyze(**{"path": RATINGS, argument: wrong})
