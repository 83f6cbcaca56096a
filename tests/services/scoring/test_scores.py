"""Labels, contours and scoring settings, with the workers' step run in this process."""

from functools import partial

import pytest

from earmark.services.scoring.progress import to_do
from tests.support.api import Experiment
from tests.support.sounds import voice, wav, zipped
from tests.support.working import score_here

AUDIO = {
    f"{system}/{utterance}.wav": wav(voice(f0, seconds))
    for system, f0 in (("reference", (150, 150, 150, 150)), ("<b>x", (150, 150, 180, 180)))
    for utterance, seconds in (("a", 1), ("b", 0.9))
}


@pytest.fixture
def experiment(client):
    return Experiment.opened(client, files=AUDIO)


@pytest.fixture
def scored(context):
    return partial(score_here, context)


def send(experiment, kind, files, **fields):
    file = ("all.zip", zipped(files)) if len(files) > 1 else next(iter(files.items()))
    return experiment.call("POST", f"/{kind}", files={"file": file}, data=fields)


def test_labels_add_the_event_metrics_and_can_be_replaced_after_ratings(experiment, scored):
    assert "f0_rmse_events" not in scored(experiment)[0]
    experiment.join().answer()
    sent = send(experiment, "labels", {"l/a.lab": b"0.7 0.9 a", "l/z.lab": b"0 1 a", "l/notes.pdf": b"x"})
    assert sent.json() == {"added": 1, "ignored": ["l/z.lab", "l/notes.pdf"]}
    waiting = experiment.table("scores")[0]
    assert (bool(waiting["mcd"]), waiting["f0_rmse_events"]) == (True, "")
    a, b = scored(experiment)
    assert (float(a["f0_rmse_events"]), a["events"]) == (pytest.approx(30, abs=1), "labels")
    assert "no label file" in b["note"]
    send(experiment, "labels", {"a.lab": b"0.1 0.3 a"})
    assert float(scored(experiment)[0]["f0_rmse_events"]) < 1
    twin = Experiment(experiment.client, experiment.call("POST", "/copy").json()["id"])
    experiment.call("DELETE", "/labels")
    assert "f0_rmse_events" not in scored(experiment)[0]
    assert float(scored(twin)[0]["f0_rmse_events"]) < 1


def test_contours_stand_in_for_the_tracker_and_go_with_their_audio(experiment, scored):
    tracked = scored(experiment)
    send(experiment, "contours", {"f0/reference/a.f0": b"0 100\n1 100", "f0/<b>x/a.csv": b"0.0,107\n1.0,107"})
    a, b = scored(experiment)
    assert (float(a["f0_rmse"]), "|f0:given|" in a["signature"]) == (pytest.approx(7), True)
    assert (a["mcd"], b) == (tracked[0]["mcd"], tracked[1])
    assert send(experiment, "contours", {"a.txt": b"112\n" * 101}, system="<b>x", frame_ms=10).is_success
    assert float(scored(experiment)[0]["f0_rmse"]) == pytest.approx(12)
    experiment.call("POST", "/close")
    for system in ("reference", "<b>x"):
        assert experiment.call("DELETE", "/stimuli", params={"system": system}).is_success
    experiment.upload(AUDIO)
    assert scored(experiment) == tracked


@pytest.mark.parametrize(
    ("kind", "files", "cause"),
    [
        ("labels", {"a.lab": b"0 1 a", "b.lab": b"words"}, "b.lab, line 1"),
        ("labels", {"z.lab": b"0 1 a"}, "no file is named after a stimulus"),
        ("labels", {"x/a.lab": b"0 1 a", "y/a.lab": b"0 1 b"}, "two files with one name"),
        ("labels", {"a.lab": b"0 1 a", "../b.lab": b"0 1 a"}, "leaves the zip's folder"),
        ("contours", {"reference/a.f0": b"0 99\n1 99", "reference/b.f0": b"99\n99"}, "b.f0: it has no times"),
        (
            "contours",
            {"reference/a.f0": b"0 99\n1 99", "reference/b.f0": b"0 99\n5 99"},
            "b.f0: it lasts 5.00 s",
        ),
    ],
)
def test_a_bad_upload_stores_nothing(experiment, context, kind, files, cause):
    before = to_do(context, experiment.id)
    refused = send(experiment, kind, files)
    assert (refused.status_code, cause in refused.json()["detail"]) == (422, True), refused.text
    assert to_do(context, experiment.id) == before


def test_settings_change_the_scores_and_their_signature(experiment, scored):
    before = scored(experiment)[0]
    for wrong in ({"f0_floor": 5}, {"f0": "given"}, {"colour": 1}):
        assert experiment.call("PATCH", "/scoring", json=wrong).status_code == 422
    experiment.call("PATCH", "/scoring", json={"max_distance": 5, "sweep": True, "auto_events": True})
    after = scored(experiment)[0]
    assert float(after["f0_warp"]) < 5 < float(before["f0_warp"])
    assert (after["f0_warp@10"], "max_distance:5|events:auto" in after["signature"]) == (
        after["f0_warp"],
        True,
    )
    experiment.call("PATCH", "/scoring", json={"max_distance": None, "sweep": None, "auto_events": None})
    assert experiment.table("scores")[0] == before


def test_an_unknown_stimulus_has_no_plot(experiment):
    for system in ("nobody", "reference"):
        assert (
            experiment.call("GET", "/plot.png", params={"system": system, "utterance": "a"}).status_code
            == 404
        )
