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


def systems_of(client, made):
    return Experiment(client, made["id"]).call("GET", "/stimuli").json()["systems"]


@pytest.mark.parametrize(("path", "top"), [("new", ""), ("./sets/new/", "study/sets/"), ("../sets/new", "")])
def test_the_files_audio_names_a_folder_of_the_zip(client, path, top):
    sets = {"old": corpus(("a", "b"), 1), "new": corpus(("c", "d"), 1)}
    files = {f"{top}{name}/{clip}": data for name in sets for clip, data in sets[name].items()}
    files[f"{top}utterances.csv"] = b"utterance,text\nutt0,Hello"
    made = send(client, f"method: mos\naudio: {path}", audio=("a.zip", zipped(files))).json()
    assert systems_of(client, made) == ["c", "d"]
    assert "Audio files elsewhere in a.zip: 2." in " ".join(made["notes"])
    assert Experiment(client, made["id"]).status()["settings"]["texts"] == {"utt0": "Hello"}


def test_a_zip_without_that_folder_is_taken_for_its_content(client):
    files = {"a/audio/u.wav": corpus()["alpha/utt0.wav"], "b/wav/u.wav": corpus()["beta/utt0.wav"]}
    made = send(client, "method: mos\naudio: audio", audio=("a.zip", zipped(files))).json()
    assert systems_of(client, made) == ["a", "b"]
    assert "a.zip has no folder audio, so all of its audio was read." in made["notes"]


@pytest.mark.parametrize("top", ["web/res/wav/", "wav/", ""])
def test_a_draft_keeps_its_map_of_files_for_the_audio_to_come(client, top):
    paths = {"a": {"u": "res/wav/1.wav"}, "b": {"u": "res/wav/2.wav"}}
    made = send(client, yaml.safe_dump({"method": "mos", "audio": paths})).json()
    draft = Experiment(client, Experiment(client, made["id"]).call("POST", "/copy").json()["id"])
    assert yaml.safe_load(draft.call("GET", "/experiment.yaml").text)["audio"] == paths
    one, two, other = corpus(("x",)).values()
    notes = " ".join(draft.upload({f"{top}1.wav": one, f"{top}9.wav": other}).json()["notes"])
    assert "not in this upload: res/wav/2.wav" in notes and f"does not name them: {top}9.wav" in notes
    assert draft.upload({f"{top}1.wav": one, f"{top}2.wav": two}).json()["added"] == 1
    assert draft.upload({"c/u.wav": other}).json()["added"] == 1
    assert systems_of(client, vars(draft)) == ["a", "b", "c"]
