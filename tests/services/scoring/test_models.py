"""Inversion models through the REST API, with the workers' steps run in this process."""

import hashlib
import io
import zipfile

import pytest

import earmark
from earmark.offline.inversion_training import train_on
from earmark.services.accounts import experimenters
from earmark.services.scoring import inversion_models
from tests.support.accounts import colleague
from tests.support.api import AUTH, Experiment
from tests.support.articulation import articulated_corpus, as_entries
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import write_folder, zipped
from tests.support.working import score_here

CORPUS = articulated_corpus(5, seconds=1)
TEST = {
    f"{system}/{name}": data
    for system, speaker in (("reference", 0), ("near", 2), ("far", 1))
    for name, data in articulated_corpus([11, 12], speaker=speaker, seconds=1).items()
}


@pytest.fixture(scope="module")
def trained():
    return train_on(as_entries(CORPUS), method="gsc").encode()


@pytest.fixture
def call(client):
    return lambda verb, path="", **options: client.request(
        verb, f"/api/v1/models{path}", headers=AUTH, **options
    )


def stored(context):
    return list((context.settings.data / "audio").iterdir())


def test_a_corpus_becomes_the_model_that_the_command_trains(call, context, trained):
    queued = call("POST", "/train", files={"file": ("c.zip", zipped(CORPUS))}, data={"method": "gsc"}).json()
    assert (queued["state"], inversion_models.waiting(context)) == ("queued", [queued["id"]])
    assert call("GET", f"/{queued['id']}/file").status_code == 409
    for _ in range(2):  # a job may run twice
        inversion_models.train(context, queued["id"])
    (ready,) = call("GET").json()
    assert (ready["state"], ready["percent"], ready["n_sentences"], len(ready["held_out"])) == (
        "ready",
        100,
        5,
        6,
    )
    assert call("GET", f"/{ready['id']}/file").content == trained
    assert [path.read_bytes() for path in stored(context)] == [trained]
    assert (call("DELETE", f"/{ready['id']}").status_code, stored(context)) == (204, [])


def test_what_is_no_model_or_corpus_leaves_nothing(call, context, trained):
    without_ema = {name: data for name, data in CORPUS.items() if name.endswith(".wav")}
    for path, data, fields in [
        ("", trained[:-99], {}),
        ("/train", zipped(without_ema), {}),
        ("/train", zipped(CORPUS), {"method": "magic"}),
        ("/train", zipped(CORPUS), {"sentence": "\0"}),
    ]:
        assert call("POST", path, files={"file": ("upload", data)}, data=fields).status_code == 422
    assert (call("GET").json(), stored(context)) == ([], [])
    for files, fields, cause in [
        (CORPUS | {"s03.wav": b"words"}, {}, "s03.wav: not audio"),
        (CORPUS, {"sentence": "("}, "not a regular expression"),
    ]:
        queued = call("POST", "/train", files={"file": ("c.zip", zipped(files))}, data=fields).json()
        inversion_models.train(context, queued["id"])
        failed = call("GET", f"/{queued['id']}").json()
        assert (failed["state"], cause in failed["reason"], stored(context)) == ("failed", True, [])


def test_an_attached_model_gives_the_commands_scores_and_report(call, client, context, trained, tmp_path):
    model_id = call("POST", files={"file": ("anna.model", trained)}).json()["id"]
    experiment = Experiment.opened(client, "preference", files=TEST, practice_trials=0)
    assert experiment.call("PATCH", "/scoring", json={"inversion": "nothing"}).status_code == 404
    assert experiment.call("PATCH", "/scoring", json={"inversion": model_id}).is_success
    assert float(score_here(context, experiment)[0]["ee_estimated"]) > 0
    ema = {name: data for name, data in TEST.items() if name.startswith("reference")}
    assert experiment.call("POST", "/ema", files={"file": ("e.zip", zipped(ema))}).json()["added"] == 2
    rows = score_here(context, experiment)

    write_folder(tmp_path, TEST | {"model": trained})
    folders = (tmp_path / system for system in ("reference", "near", "far"))
    offline = earmark.score(*folders, inversion=tmp_path / "model", ema=tmp_path / "reference")
    assert rows == [
        {column: "" if cell is None else str(cell) for column, cell in row.items()} for row in offline
    ]
    for _ in range(2):
        experiment.join().answer()
    for name in ("ratings.csv", "scores.csv"):
        (tmp_path / name).write_text(experiment.call("GET", f"/{name}").text)
    report = experiment.report()
    assert_analyze_agrees(report, tmp_path / "ratings.csv", tmp_path / "scores.csv")
    assert {"mcd", "ee"} <= {row["metric"] for row in report["agreement"]}
    assert len(report["articulators"]) == 2 * 6

    assert call("DELETE", f"/{model_id}").status_code == 409
    experiment.call("PATCH", "/scoring", json={"inversion": None})
    assert (call("DELETE", f"/{model_id}").status_code, "ee" in experiment.table("scores")[0]) == (204, False)


def test_a_model_is_its_owners_but_scores_a_shared_experiment(call, client, context, trained, install):
    ben = colleague(context, "ben")
    model_id = client.post("/api/v1/models", files={"file": ("Ben’s", trained)}, headers=ben).json()["id"]
    experiment = Experiment.opened(client, files=TEST, name="Unpublished")
    url, attach = f"/api/v1/experiments/{experiment.id}", {"inversion": model_id}
    assert experiment.call("PATCH", "/scoring", json=attach).status_code == 404
    study = {"file": ("e.yaml", f"method: mos\nscoring: {{inversion: '{model_id}'}}")}
    made = [client.post("/api/v1/experiment-files", files=study, headers=user) for user in (AUTH, ben)]
    assert [reply.is_success for reply in made] == [False, True]
    client.delete(f"/api/v1/experiments/{made[1].json()['id']}", headers=ben)
    experiment.call("PUT", "/shares/ben")
    assert client.patch(f"{url}/scoring", json=attach, headers=ben).is_success
    score_here(context, experiment)
    for user, has_model in ((AUTH, False), (ben, True)):
        archive = client.get(f"{url}/export.zip", headers=user).content
        members = zipfile.ZipFile(io.BytesIO(archive)).namelist()
        assert (f"files/{hashlib.sha256(trained).hexdigest()}" in members) == has_model
        assert ("lacks it" not in client.get(f"/experiments/{experiment.id}", headers=user).text) == has_model
        other = install(f"other-{has_model}").client
        copy = other.post(
            "/api/v1/experiments/import", files={"file": ("e.zip", archive)}, headers=AUTH
        ).json()
        scores = Experiment(other, copy["id"]).table("scores")[0]
        assert (bool(scores["mcd"]), "ee_estimated" in scores) == (True, has_model)
    experiment.call("DELETE", "/shares/ben")

    assert experiment.call("PATCH", "/scoring", json=attach).is_success  # as saving the page's form does
    assert float(score_here(context, experiment)[0]["ee_estimated"]) > 0
    page = client.get(f"/experiments/{experiment.id}/scores", headers=AUTH).text
    assert (f'value="{model_id}" selected' in page, "Ben’s" in page, call("GET").json()) == (True, False, [])
    refused = client.delete(f"/api/v1/models/{model_id}", headers=ben)
    assert (refused.status_code, "Unpublished" in refused.text) == (409, False)
    experimenters.remove(context, "ben")
    assert call("GET", f"/{model_id}").json()["name"] == "Ben’s"
