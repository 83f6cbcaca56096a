import jsonschema
import pytest
import yaml

from tests.support.api import AUTH, Experiment
from tests.support.designs import RICH
from tests.support.sounds import corpus, write_folder, zipped


@pytest.fixture
def database_url():
    return None


def send(client, text, **more):
    return client.post("/api/v1/experiment-files", files={"file": ("e.yaml", text), **more}, headers=AUTH)


def test_a_downloaded_file_makes_the_same_experiment(client):
    first = Experiment.opened(client, **RICH)
    text = first.call("GET", "/experiment.yaml").text
    jsonschema.validate(
        yaml.safe_load(text), client.get("/api/v1/experiment-files/schema.json", headers=AUTH).json()
    )
    for more, state in (({}, "draft"), ({"audio": ("a.zip", zipped(corpus()))}, "open")):
        made = send(client, text, **more).json()
        assert made["state"] == state
        assert Experiment(client, made["id"]).status()["settings"] == first.status()["settings"]


def test_paths_lead_only_into_the_upload(client, tmp_path):
    folder = write_folder(tmp_path / "own", corpus() | {"p.txt": b"utt0 On the server"})
    audio = ("a.zip", zipped({"top/b/utt0.wav": corpus()["beta/utt0.wav"], "top/p.txt": b"u Sent"}))
    assert send(client, f"method: mos\naudio: {folder}").json()["clips"] == 0
    assert send(client, f"method: mos\naudio: {folder}", audio=audio).json()["clips"] == 1
    for rest, more in [
        (f"texts: {folder}/p.txt", {}),
        (f"texts: {folder}/p.txt", {"audio": audio}),
        (f"audio: {{a: {{u: {folder}/alpha/utt0.wav}}}}", {"audio": audio}),
    ]:
        refused = send(client, f"method: mos\n{rest}", **more)
        assert (refused.status_code, refused.json()["detail"][:15]) == (422, "e.yaml, line 2:")
    made = send(client, "method: mos\ntexts: p.txt\naudio: {a: {u: b/utt0.wav}}", audio=audio).json()
    assert Experiment(client, made["id"]).status()["settings"]["texts"] == {"u": "Sent"}


def test_texts_are_set_shown_and_removed(client):
    experiment = Experiment.opened(client, files=corpus(utterances=2), practice_trials=0)

    def upload(data):
        return experiment.call("POST", "/texts", files={"file": ("p.txt", data)})

    assert upload(b"utt0 Hello, there\nutt9 Unused").json() == {"texts": 1, "lacking": ["utt1"]}
    assert "p.txt: utt0, text: is longer than 2000" in upload(b"utt0 " + b"word " * 500).json()["detail"]
    assert "Hello, there" in experiment.call("GET", "/preview").text
    assert experiment.call("DELETE", "/texts").status_code == 204
    assert "Hello, there" not in experiment.call("GET", "/preview").text
    experiment.join().answer(limit=1)
    assert upload(b"utt0 Late").status_code == 409


def test_metrics_are_a_setting_of_calls_and_of_files(client):
    from_file = Experiment(client, send(client, "method: mos\nmetrics: mcd,duration").json()["id"])
    for experiment in (from_file, Experiment.draft(client, metrics=["mcd", "duration"])):
        assert experiment.status()["settings"]["metrics"] == ["mcd", "duration"]
        assert experiment.call("PATCH", json={"metrics": ["mdc"]}).status_code == 422
        assert experiment.call("PATCH", json={"metrics": None}).json()["settings"]["metrics"] is None
