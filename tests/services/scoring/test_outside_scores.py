"""Other tools' scores join an experiment's tables, and never pass for Earmark's."""

import hashlib
import json

import pandas as pd
import pytest

from tests.support.accounts import on_sqlite
from tests.support.api import AUTH, Experiment
from tests.support.archives import altered
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import corpus, voice, wav
from tests.support.working import score_here

FILES = corpus(("reference", "alpha", "beta"), 3)
TABLE = "system,utterance,UTMOS,MCD,note\n" + "".join(
    f"{system},utt{u}.wav,{at + u / 10},{at * 7 + u},x\n"
    for at, system in enumerate(("alpha", "beta", "reference", "gone"), 1)
    for u in range(3)
)


def send(experiment, text, name="theirs.csv", **fields):
    return experiment.call("POST", "/outside-scores", files={"file": (name, text)}, data=fields)


def column(experiment, name):
    rows = experiment.table("scores")
    return {f"{row['system']}/{row['utterance']}": float(row[name]) for row in rows if row.get(name)}


@pytest.fixture
def experiment(client):
    made = Experiment.opened(client, files=FILES, metrics=["mcd"], practice_trials=0)
    assert send(made, TABLE).json() == {
        "rows": 12,
        "matched": 9,
        "unmatched": ["gone/utt0.wav", "gone/utt1.wav", "gone/utt2.wav"],
        "columns": ["outside_mcd", "UTMOS"],
        "ignored": ["note"],
    }
    return made


@on_sqlite
@pytest.mark.parametrize("metrics", [["mcd"], ["mcd", "duration"], []])
def test_they_join_the_table_and_the_export_gives_the_same_report(context, experiment, tmp_path, metrics):
    experiment.call("PATCH", "/scoring", json={"metrics": metrics})
    utterances = "utterance,text,utmos\nutt0,one,7\nutt1,one two three,8\nutt2,one two three four,9"
    assert experiment.call("POST", "/utterances", files={"file": ("u.csv", utterances)}).is_success
    assert send(experiment, "utterance,wer\nutt0,100\nutt1,0\nutt2,25", system="beta").is_success
    if metrics:
        score_here(context, experiment)
    for _ in range(3):
        experiment.join().answer(lambda trial: trial["id"] * 7 % 5 + 1)
    for name in ("ratings.csv", "scores.csv"):
        (tmp_path / name).write_bytes(experiment.call("GET", f"/{name}").content)
    report = experiment.report()
    assert_analyze_agrees(report, tmp_path / "ratings.csv", tmp_path / "scores.csv")
    means = {(row["system"], row["measure"]): row["mean"] for row in report["results"]}
    assert [means[system, "UTMOS"] for system in ("alpha", "reference")] == pytest.approx([1.1, 3.1])
    assert means["beta", "outside_wer"] == pytest.approx(25)  # 2 errors in 8 words
    signed = {row["measure"] for row in report["measures"] if row["signature"]}
    assert (means["alpha", "outside_mcd"], signed) == (8, set(metrics))
    assert "UTMOS" in {row["metric"] for row in report["correlations"] if row["n"]}


def test_a_column_is_replaced_for_the_files_systems_and_can_be_removed(experiment):
    lines = json.dumps({"key": "utt1", "utmos": 4.5})
    assert send(experiment, lines, "beta.jsonl").json()["columns"] == ["utmos"]
    scores = column(experiment, "utmos")
    assert (len(scores), scores["alpha/utt0"], scores["beta/utt1"]) == (7, 1, 4.5)
    assert experiment.call("DELETE", "/outside-scores?column=mcd").status_code == 404
    experiment.call("DELETE", "/outside-scores?column=utmos")
    assert (column(experiment, "utmos"), len(column(experiment, "outside_mcd"))) == ({}, 9)
    experiment.call("DELETE", "/outside-scores")
    assert list(experiment.table("scores")[0]) == ["system", "utterance", "mcd", "signature", "note"]


@on_sqlite
def test_scores_csv_can_come_back_with_another_column(context, experiment):
    table = pd.DataFrame(score_here(context, experiment)).assign(mine=range(9))
    added = send(experiment, table.to_csv(index=False)).json()
    assert (added["columns"], added["ignored"]) == (["mine", "outside_mcd", "UTMOS"], ["mcd"])
    assert column(experiment, "outside_mcd")["alpha/utt0"] == 7


@on_sqlite
def test_a_file_that_is_refused_changes_nothing(experiment):
    before = experiment.table("scores")
    refused = {
        "system,utterance,utmos\nalpha,utt0,1\nalpha,utt1,2\nbeta,utt0,x": "row 4: the utmos 'x' is not",
        "system,utterance,utmos\nalpha,utt0,1\nalpha,utt0,2": "already has another utmos",
        "system,utterance,utmos\nalpha,other,1": "It has alpha/other, and the experiment has alpha/utt0",
        "system,utmos\nalpha,1\nbeta,2": "names no utterance",
        "system,utterance,wer,outside_wer\nalpha,utt0,1,2": "would be named outside_wer",
        f"system,utterance,{'x' * 101}\nalpha,utt0,1": "up to 100 letters",
    }
    for text, cause in refused.items():
        detail = send(experiment, text).json()["detail"]
        assert detail.startswith("theirs.csv") and cause in detail
    assert experiment.table("scores") == before


def test_copies_and_exports_keep_them_and_a_replaced_clip_loses_them(client, experiment, tmp_path):
    def imported(data):
        return client.post("/api/v1/experiments/import", files={"file": ("e.zip", data)}, headers=AUTH).json()

    scores, archive = column(experiment, "UTMOS"), experiment.call("GET", "/export.zip").content
    copy = Experiment(client, experiment.call("POST", "/copy").json()["id"])
    experiment.call("PUT", "/stimuli?system=beta&utterance=utt1", files={"file": ("b.wav", wav(voice()))})
    assert scores.keys() - column(experiment, "UTMOS").keys() == {"beta/utt1"}
    assert column(copy, "UTMOS") == column(Experiment(client, imported(archive)["id"]), "UTMOS") == scores

    content = '{"UTMOS": "high"}'
    digest = hashlib.sha256(content.encode()).hexdigest()
    sql = f"UPDATE annotations SET content = '{content}', digest = '{digest}'"
    assert "damaged" in imported(altered(archive, tmp_path, sql=sql).read_bytes())["detail"]
