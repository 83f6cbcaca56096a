"""The time that a plan assumes for a trial, against what listeners took in real tests."""

from statistics import fmean

import pytest
import soundfile

from earmark.offline.planning import plan

SIZE = {"listeners": 20, "sentences": 20}


def test_a_mushra_rating_takes_what_its_clips_suggest(data, tmp_path):
    header, *rows = (data / "webmushra/mushra_no_listener.csv").read_text().splitlines()
    # The file names no listeners. Each gave 50 ratings in a row.
    pilot = tmp_path / "pilot.csv"
    pilot.write_text("\n".join([f"session_uuid,{header}", *(f"L{n // 50},{r}" for n, r in enumerate(rows))]))
    measured = plan(pilot=pilot, **SIZE).timing
    clip = fmean(soundfile.info(path).duration for path in (data / "tts").rglob("*.flac"))
    assumed = plan(method="mushra", systems=5, clip_seconds=clip, **SIZE).timing
    assert measured.source == "measured"
    assert assumed.trial_seconds == pytest.approx(measured.trial_seconds, rel=0.15)


def test_a_mos_rating_takes_about_the_typical_time(data):
    measured = plan(
        pilot=data / "webmushra/lss.csv", pattern="method_a_{system}_{utterance}.wav", **SIZE
    ).timing
    assert measured.source == "measured"
    assert plan(**SIZE).timing.trial_seconds == pytest.approx(measured.trial_seconds, rel=0.15)
