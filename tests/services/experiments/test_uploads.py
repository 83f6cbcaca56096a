import numpy as np
import pytest

from earmark.methods import all_methods
from tests.support.api import AUTH, Experiment
from tests.support.sounds import corpus, voice, wav, zipped

GOOD = wav(voice(seconds=0.3))


def stored_files(context):
    return [
        path
        for folder in ("audio", "tmp", "playback")
        for path in (context.settings.data / folder).rglob("*")
    ]


def test_bad_uploads_name_the_cause_and_store_nothing(client, context):
    context.settings.max_upload_mb, context.settings.max_files = 1, 12
    experiment = Experiment.draft(client)
    cases = [
        ({"beta/z.wav": b"words"}, 422, "beta/z.wav: not audio"),
        (
            {"beta/y.wav": b"", "beta/z.wav": GOOD[:900]},
            422,
            "y.wav: the file is empty\nbeta/z.wav: the file is truncated",
        ),
        ({"../z.wav": GOOD}, 422, "../z.wav leaves"),
        ({"beta/utt0.flac": GOOD}, 422, "two files with one name"),
        ({"beta/z.wav": bytes(3 * 2**20)}, 413, "past the limit of 1 MB"),
        ({f"beta/z{n}.wav": GOOD for n in range(4)}, 413, "limit of 12"),
        (
            {"beta/z.wav": np.random.default_rng(0).bytes(3 * 2**20)},
            413,
            "request is larger than the limit of 1 MB",
        ),
    ]
    for bad, status, cause in cases:
        response = experiment.upload(corpus() | bad)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    cut = experiment.call("POST", "/stimuli", files={"file": ("cut.zip", zipped(corpus())[:5000])})
    assert cut.json()["detail"] == "cut.zip: not a zip, or a truncated one"
    assert (experiment.status()["n_stimuli"], stored_files(context)) == (0, [])


def test_single_files_and_their_names(client, context):
    experiment = Experiment.draft(client)

    def send(data, **form):
        return experiment.call("POST", "/stimuli", files={"file": ("u.wav", data)}, data=form)

    assert "`system`" in send(GOOD).json()["detail"]
    assert [send(GOOD, system="tts").json()["added"] for _ in range(2)] == [1, 0]
    assert send(wav(voice()), system="tts").status_code == 409
    assert [path.read_bytes() for path in stored_files(context)] == [GOOD]
    assert experiment.call("POST", "/stimuli", files=[("file", ("u.wav", GOOD))] * 2).status_code == 422
    assert experiment.call("DELETE", "/stimuli", params={"system": "tts"}).status_code == 204
    assert stored_files(context) == []


def test_the_check_grid(client):
    files = corpus(("reference", "tts"), 5)
    files |= {
        "tts/utt0.wav": wav(np.zeros(5000)),
        "tts/utt1.wav": wav(np.clip(20 * voice(), -1, 1)),
        "tts/utt2.wav": files["reference/utt2.wav"],
        "tts/utt3.wav": wav(voice(rate=22_050), 22_050),
    }
    del files["tts/utt4.wav"]
    experiment = Experiment.draft(client)
    experiment.upload(files)
    grid = experiment.call("GET", "/stimuli").json()
    assert [list(row[1]["problems"]) for row in grid["rows"]] == [
        ["silent"],
        ["clipped"],
        ["duplicate"],
        ["rate"],
        ["missing"],
    ]
    assert grid["problems"] == {"silent": 1, "clipped": 1, "duplicate": 2, "rate": 1, "missing": 1}


@pytest.mark.parametrize(
    ("method", "settings", "systems", "cause"),
    [
        ("mos", {}, (), "no audio yet"),
        ("mos", {"reference": "natural"}, ("a",), "'natural' is not among"),
        ("abx", {}, ("a", "b"), "needs a reference"),
        ("preference", {}, ("a",), "nothing to rate"),
        ("similarity", {}, ("reference",), "nothing to compare with the reference 'reference'"),
        ("similarity", {"other_sentence": True}, ("reference",), "nothing to compare"),
        ("dmos", {}, ("reference",), "nothing to compare"),
        ("mushra", {}, ("reference",), "nothing to compare"),
        ("intonation", {"examples": [{"system": "z", "utterance": "u"}]}, ("reference", "a"), "example z/u"),
    ],
)
def test_why_a_test_cannot_open(client, method, settings, systems, cause):
    experiment = Experiment.draft(client, method, **settings)
    experiment.upload(corpus(systems, 1))
    response = experiment.call("POST", "/open")
    assert (response.status_code, cause in response.json()["detail"]) == (409, True), response.text


@pytest.mark.parametrize("method", all_methods())
def test_only_a_method_that_plays_one_clip_at_a_time_opens_without_a_pair(install, method):
    files = {"reference/one.wav": wav(voice()), "tts/other.wav": wav(voice((130, 170)))}
    experiment = Experiment.draft(install("own").client, method, texts={"one": "One", "other": "Other"})
    experiment.upload(files)
    opened, blocker = experiment.call("POST", "/open"), experiment.call("GET", "/stimuli").json()["blocker"]
    if method in {"mos", "transcription"}:
        assert (opened.status_code, blocker) == (200, None)
    else:
        assert (opened.status_code, opened.json()["detail"]) == (409, blocker)
        assert blocker.startswith("there is nothing to")


def test_an_open_test_keeps_something_to_compare(client):
    experiment = Experiment.opened(client, "similarity", corpus(("reference", "tts"), 1))
    assert experiment.call("DELETE", "/stimuli", params={"system": "tts"}).status_code == 409
    assert experiment.status()["n_stimuli"] == 2


def test_bad_settings_are_named(client):
    for body, cause in [
        ({"method": "moss"}, "no method 'moss'"),
        ({"max_trails": 3}, "max_trails: there is no such setting"),
        ({"labels": ["only one"]}, "labels"),
        ({"name": "a\0b"}, "name"),
    ]:
        response = client.post(
            "/api/v1/experiments", json={"name": "x", "method": "mos"} | body, headers=AUTH
        )
        assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.text
    assert client.get("/api/v1/experiments", headers=AUTH).json() == []


def test_ratings_fix_an_experiment_and_a_copy_is_free(client, context):
    experiment = Experiment.opened(client)
    early = experiment.join()
    assert experiment.upload(corpus(("gamma",))).status_code == 201
    assert client.get(f"{early.url}/page").status_code == 404
    assert len(experiment.join().answer()) == 2 + 12
    refused = [
        experiment.upload(corpus(("delta",))),
        experiment.call("DELETE", "/stimuli", params={"system": "alpha"}),
        experiment.call("PATCH", json={"labels": list("abcde")}),
        experiment.call("DELETE"),
    ]
    assert [response.status_code for response in refused] == [409] * 4
    assert experiment.call("PATCH", json={"name": "New", "groups": {"alpha": "g"}}).json()["n_ratings"] == 12

    copy = Experiment(client, experiment.call("POST", "/copy").json()["id"])
    assert copy.call("PATCH", json={"labels": list("abcde")}).json()["n_ratings"] == 0
    assert experiment.call("DELETE", params={"confirm": True}).status_code == 204
    copy.call("POST", "/open")
    listener = copy.join()
    assert listener.hear(listener.page()["trials"][0])[0].startswith(b"fLaC")
    copy.call("DELETE")
    assert stored_files(context) == []
