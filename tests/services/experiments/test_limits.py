"""The limits of docs/reference/limits.md. One that is costly to reach is lowered first."""

import pytest

from earmark.services.experiments import grid as checks
from earmark.services.experiments import uploads
from earmark.services.scoring import annotations
from tests.support.api import AUTH, Experiment
from tests.support.oversized import stating_size
from tests.support.sounds import voice, wav, zipped

CLIP = wav(voice(seconds=0.3))


def refusal(response):
    assert response.status_code == 413, response.text
    return response.json()["detail"]


def test_an_experiments_size_counts_all_its_uploads(client, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_CLIPS", 2)
    experiment = Experiment.draft(client)
    for _ in range(2):  # a retry adds nothing
        assert experiment.upload({"a/1.wav": CLIP, "a/2.wav": CLIP}).status_code == 201
    # Empty files: the refusal comes before any is decoded.
    assert "3 clips are more than the limit of 2" in refusal(experiment.upload({"a/3.wav": b""}))
    many = {f"s{n}/u{n}.wav": b"" for n in range(500)}
    assert "501 systems are more than the limit of 500" in refusal(experiment.upload(many))


def test_the_hours_of_an_upload(client, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_HOURS", 0.5 / 3600)
    experiment = Experiment.draft(client)
    assert "hours an upload" in refusal(experiment.upload({"a/1.wav": CLIP, "a/2.wav": CLIP}))
    assert experiment.status()["n_stimuli"] == 0


def test_a_sparse_grid_lists_faulty_rows_first_and_counts_all(client, monkeypatch):
    monkeypatch.setattr(checks, "MAX_CELLS", 8)
    experiment = Experiment.draft(client)
    files = {f"s{n}/u{n}.wav": wav(voice((120 + n, 150), seconds=0.3)) for n in range(3)}
    experiment.upload(files | {"s3/u3.wav": wav([0.0] * 999)})
    grid = experiment.call("GET", "/stimuli").json()
    assert [row[0]["utterance"] for row in grid["rows"]] == ["u0", "u3"]
    assert (len(grid["utterances"]), grid["problems"]) == (4, {"missing": 12, "silent": 1})


def test_annotations(client, monkeypatch):
    experiment = Experiment.draft(client)
    experiment.upload({"reference/u.wav": CLIP})

    def send(kind, data):
        return experiment.call("POST", f"/{kind}", files={"file": ("a.zip", data)})

    for kind, suffix, megabytes in [("labels", "lab", 16), ("contours", "f0", 32), ("ema", "ema", 64)]:
        large = stating_size(zipped({f"reference/u.{suffix}": b"x"}), megabytes * 2**20 + 1)
        assert f"u.{suffix}: larger than the limit of {megabytes} MB" in refusal(send(kind, large))
    monkeypatch.setattr(annotations, "MAX_UPLOAD_BYTES", 2**20)
    assert "hold more than the limit of 1 MB" in refusal(send("labels", zipped({"u.lab": bytes(2**21)})))
    two_points = zipped({"reference/u.f0": b"0 0\n600 0"})
    assert "expand to more than the limit of 1 MB" in refusal(send("contours", two_points))


@pytest.mark.parametrize(
    ("setting", "length", "status", "cause"),
    [("name", 201, 422, "200"), ("instructions", 10_001, 422, "10000"), ("name", 2**20, 413, "1 MB")],
)
def test_the_length_of_a_text(client, setting, length, status, cause):
    body = {"name": "x", "method": "mos", setting: "a" * length}
    response = client.post("/api/v1/experiments", json=body, headers=AUTH)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
