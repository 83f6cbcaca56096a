"""Adding systems to a test that has ratings."""

import io
from collections import Counter

import numpy as np
import pytest
import soundfile
import sqlalchemy as sa
from typer.testing import CliRunner

from earmark.cli.main import app
from earmark.dsp.loudness import Meter
from earmark.errors import BadInput
from earmark.services.archives import exporting, importing
from earmark.services.experiments import editing
from earmark.storage.schema import items
from tests.support.api import Experiment
from tests.support.archives import altered
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import corpus, voice, wav, write_folder, zipped
from tests.support.voting import by_order, pairs_of, take, vote

ONE_DATABASE = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
FILES = corpus(("reference", "alpha", "beta", "gamma", "delta"))
VOTES = by_order("delta", "gamma", "beta", "alpha", "reference")
MOS = {"reference": 5, "alpha": 2, "beta": 4, "gamma": 3, "delta": 1}.get


def of(*systems):
    return {path: data for path, data in FILES.items() if path.partition("/")[0] in systems}


def rated(context, client, method="preference", choose=VOTES, **settings):
    files = of("reference", "alpha", "beta")
    test = Experiment.opened(client, method, files, **{"practice_trials": 0} | settings)
    take(context, test, choose)
    return test


def add(test, files, anchors=None, status=201):
    """Returns the notes, or the refusal."""
    data = {"anchors": anchors} if anchors else {}
    reply = test.call("POST", "/stimuli", files={"file": ("audio.zip", zipped(files))}, data=data)
    assert reply.status_code == status, reply.text
    return " ".join(reply.json()["notes"]) if status == 201 else reply.json()["detail"]


def pool(context, test):
    """The items of each round and systems, and how often they were handed out."""
    counts, loads = Counter(), Counter()
    with context.db.read() as connection:
        for row in connection.execute(sa.select(items).where(items.c.experiment_id == test.id)):
            counts[row.round, *row.systems] += 1
            loads[row.round, *row.systems] += row.load
    return {key: (counts[key], loads[key]) for key in counts}


def heard(test, system):
    return test.call("GET", "/audio", params={"system": system, "utterance": "utt0"}).content


def played(test, system):
    samples, rate = soundfile.read(io.BytesIO(heard(test, system)), always_2d=True)
    (meter := Meter(rate, samples.shape[1])).add(samples)
    return rate, samples.shape[1], meter.finish().loudness


def agrees_with_analyze(test, folder):
    for name in ("ratings", "scores"):
        (folder / f"{name}.csv").write_bytes(test.call("GET", f"/{name}.csv").content)
    assert_analyze_agrees(report := test.report(), folder / "ratings.csv", folder / "scores.csv")
    return report


def test_a_pairwise_test_keeps_its_votes_and_has_one_ranking(context, client, tmp_path):
    test = rated(context, client, metrics=["duration"])
    under_way = vote(context, test, test.join(), VOTES, limit=1)
    before, clip, to_score = test.table("ratings"), heard(test, "alpha"), test.status()["scoring"]["total"]
    assert "Round 2 adds gamma" in add(test, of("reference", "alpha", "beta", "gamma"))
    assert (test.table("ratings"), heard(test, "alpha")) == (before, clip)
    assert (test.status()["state"], test.status()["scoring"]["total"]) == ("open", to_score + 3)
    assert vote(context, test, under_way, VOTES).page()["done"]
    pairs = pairs_of(context, test, take(context, test, VOTES)).elements()
    assert Counter(" ".join(sorted(pair)) for pair in pairs) == {
        "alpha gamma": 3,
        "beta gamma": 3,
        "alpha beta": 2,
    }
    assert Counter(row["round"] for row in test.table("ratings")) == {"1": 6, "2": 8}
    assert [row["round"] for row in test.table("listeners")] == ["1", "1", "2"]
    report = agrees_with_analyze(test, tmp_path)
    assert [row["system"] for row in report["ranking"]] == ["gamma", "beta", "alpha"]
    assert not report["questions"] and "Added later: gamma in round 2." in " ".join(report["notes"])


def test_a_round_can_change_until_its_first_answer_and_restarts_only_its_own_listeners(context, client):
    test = rated(context, client)
    old, first_pool = test.join(), pool(context, test)
    add(test, {"gamma/utt0.wav": FILES["gamma/utt0.wav"]})
    waiting = test.join()
    add(test, of("gamma", "delta"))
    replaced = test.call(
        "PUT", "/stimuli?system=gamma&utterance=utt0", files={"file": ("a.wav", wav(voice(seconds=0.3)))}
    )
    assert replaced.status_code == 204 and client.get(f"{waiting.url}/page").status_code == 404
    assert test.call("GET", "/stimuli").json()["additions"] == [
        {"systems": ["delta", "gamma"], "anchors": []}
    ]
    assert Counter(key[0] for key in pool(context, test)) == {1: 1, 2: 5}
    test.join()
    for system in ("gamma", "delta"):
        assert test.call("DELETE", f"/stimuli?system={system}").status_code == 204
    assert (pool(context, test), test.status()["round"]) == (first_pool, 1) and old.page()["trials"]

    add(test, of("gamma"))
    vote(context, test, test.join(), VOTES, limit=1)
    assert test.call("DELETE", "/stimuli?system=gamma").status_code == 409
    assert "Round" not in add(test, of("alpha", "gamma"))  # a repeat does no harm
    assert "Round 3 adds delta" in add(test, of("delta"))


@ONE_DATABASE
def test_an_answer_that_comes_during_an_upload_is_kept(context, client, monkeypatch):
    test = rated(context, client)
    add(test, of("gamma"))
    listener, prepare = test.join(), editing.queries.RowChanges

    def answer_meanwhile(*setups):
        vote(context, test, listener, VOTES)
        monkeypatch.undo()
        return prepare(*setups)

    monkeypatch.setattr(editing.queries, "RowChanges", answer_meanwhile)
    assert "Round 3 adds delta" in add(test, of("delta")) and listener.page()["done"]


@ONE_DATABASE
def test_what_cannot_be_added(context, client):
    texts = {"utt0": "One"}
    test = rated(context, client, texts=texts, budget=500, stop_early=True)
    other, stereo = wav(voice(seconds=0.3)), wav(np.stack([voice(seconds=0.3)] * 2, axis=1))
    for files, cause in [
        ({"alpha/utt0.wav": other}, "alpha/utt0. You can add a new system"),
        ({"alpha/utt9.wav": other}, "alpha/utt9. You can add a new system"),
        ({"gamma/other.wav": other}, "gamma shares no utterance with the old systems"),
        ({"gamma/utt0.wav": stereo}, "it is stereo"),
        ({"utterances.csv": b"utterance,text\nutt0,Another\n"} | of("gamma"), "its texts cannot change"),
    ]:
        assert cause in add(test, files | of("delta"), status=409)
    assert "looks were planned" in test.call("PATCH", json={"budget": 600}).json()["detail"]
    assert (test.status()["round"], test.status()["n_stimuli"]) == (1, 9)
    without_reference = Experiment.opened(client, "preference", of("alpha", "beta"), practice_trials=0)
    take(context, without_reference, VOTES)
    assert "rename this system" in add(without_reference, of("reference"), status=409)


def test_a_scale_test_starts_again_with_anchors_and_its_rounds_stay_apart(context, client, tmp_path):
    test = rated(context, client, "mos", MOS, target_listeners=1, metrics=[])
    test.call("POST", "/close")
    assert "such as beta,alpha (the highest" in add(test, of("gamma"), status=409)
    assert "'gamma' is not one of the old systems" in add(test, of("gamma"), "beta,gamma", status=422)
    assert "Open it" in add(test, of("gamma"), "alpha, beta") and test.status()["state"] == "closed"
    add(test, of("gamma"), "beta")
    add(test, of("delta"))
    assert test.call("POST", "/open").is_success
    previewed = test.call("GET", "/preview").text
    assert "system=delta" in previewed and "system=alpha" not in previewed
    take(context, test, lambda system: MOS(system) - (system == "beta"))
    assert "anchors cannot change" in add(test, of("gamma"), "alpha", status=409)
    report = agrees_with_analyze(test, tmp_path)
    assert [one["question"] for one in report["questions"]] == ["MOS round 2", "MOS round 1"]
    assert {(row["measure"][-1], row["system"]): row["mean"] for row in report["results"] if row["n"]} == {
        **{("1", "reference"): 5, ("1", "alpha"): 2, ("1", "beta"): 4},
        **{("2", "beta"): 3, ("2", "gamma"): 3, ("2", "delta"): 1},
    }
    assert "beta by -1.00 (4.00 in round 1, 3.00 now)" in " ".join(report["notes"])


@ONE_DATABASE
@pytest.mark.parametrize(
    ("method", "settings", "also"),
    [
        ("mushra", {}, {"reference": 3, "anchor35": 3}),
        ("dmos", {}, {"reference": 3}),
        ("intonation", {"examples": [{"system": "alpha", "utterance": "utt0"}]}, {"reference": 1}),
        ("mos", {"gold_clips": [{"system": "alpha", "utterance": "utt0", "answer": "1"}]}, {}),
    ],
)
def test_a_round_has_what_its_method_needs(context, client, method, settings, also):
    test = rated(context, client, method, lambda *_: 1, **settings)
    add(test, of("gamma"), "beta")
    in_round = {key[1]: count for key, (count, _) in pool(context, test).items() if key[0] == 2}
    assert in_round == {"beta": 3, "gamma": 3} | also
    assert take(context, test, lambda *_: 1) and test.call("GET", "/preview").is_success


@ONE_DATABASE
@pytest.mark.parametrize("match_loudness", [True, False])
def test_new_clips_get_the_old_level_and_format(context, client, install, tmp_path, match_loudness):
    test = rated(context, client, match_loudness=match_loudness)
    clip, (rate, channels, level) = heard(test, "alpha"), played(test, "alpha")
    quiet = 0.25 * voice((132, 182), 0.3, rate=48_000)
    notes = add(test, {"gamma/utt0.wav": wav(quiet, 48_000)})
    assert "gamma is played at the test's 16000 Hz" in notes and "peaks" not in notes
    lower = 0 if match_loudness else 12
    assert played(test, "gamma") == (rate, channels, pytest.approx(level - lower, abs=0.3))
    assert "gamma/utt0 (played at 16000 Hz)" in " ".join(test.report()["notes"])
    peaky = 0.1 * voice(seconds=0.3)
    peaky[2400] = 0.14
    assert ("peaks too high" in add(test, {"delta/utt0.wav": wav(peaky)})) == match_loudness
    exporting.export_experiment(context, test.id, tmp_path / "export.zip")
    other = install("other")
    imported = Experiment(
        other.client, importing.import_experiment(other.context, tmp_path / "export.zip", "")
    )
    assert heard(test, "alpha") == heard(imported, "alpha") == clip


def test_a_study_grows_whole_and_survives_export_copy_and_erasure(context, client, tmp_path):
    study = Experiment.draft(client, practice_trials=0, metrics=[])
    part = study.add_part("preference", practice_trials=0)
    study.upload(of("reference", "alpha", "beta"))
    study.call("POST", "/open")
    study.join().answer()
    assert "anchors" in add(study, of("gamma"), status=409)
    add(study, of("gamma"), "beta")
    study.join().answer()
    assert {row["round"] for row in part.table("ratings")} == {"1", "2"}
    report = study.report()
    assert [one["question"] for one in report["questions"]] == ["MOS round 2", "MOS round 1", "Preference"]

    exporting.export_experiment(context, study.id, archive := tmp_path / "export.zip")
    imported = Experiment(client, importing.import_experiment(context, archive, ""))
    assert imported.report()["results"] == report["results"] and imported.call("POST", "/open").is_success
    assert {system for (system,) in pairs_of(context, imported, imported.join())} == {"beta", "gamma"}
    with pytest.raises(BadInput, match="its rounds do not match"):
        importing.import_experiment(
            context, altered(archive, tmp_path, sql="UPDATE experiments SET round = 3"), ""
        )

    copy = Experiment(client, study.call("POST", "/copy").json()["id"])
    assert copy.call("POST", "/open").is_success and {key[0] for key in pool(context, copy)} == {1}
    assert len(pool(context, copy)) == 4

    for name in ("L001", "L002"):
        assert study.call("DELETE", f"/listeners?name={name}").is_success
    assert study.call("DELETE", "/stimuli?system=alpha").status_code == 204  # no rating is left
    assert pool(context, study) == {(1, name): (3, 0) for name in ("reference", "beta", "gamma")}
    assert pool(context, part) == {(1, "beta", "gamma"): (3, 0)}


@ONE_DATABASE
def test_the_command_adds_a_systems_own_folder(context, client, tmp_path, monkeypatch):
    test = rated(context, client, "mos", MOS)
    monkeypatch.setenv("EARMARK_DATA", str(context.settings.data))
    folder = write_folder(tmp_path / "audio", of("gamma")) / "gamma"
    result = CliRunner().invoke(app, ["add", test.id, str(folder), "--anchors", "alpha,beta"])
    assert result.stdout == f"Added 3 clips to experiment {test.id}.\n"
    assert "Round 2 adds gamma" in result.stderr and "2 anchors: alpha and beta" in result.stderr
