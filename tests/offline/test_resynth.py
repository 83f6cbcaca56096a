import numpy as np
import pytest
import soundfile
import soxr

import earmark
from benchmarks.peers import pyworld
from earmark.errors import BadInput
from earmark.offline.resynth import resynth
from tests.support import processes
from tests.support.api import Experiment
from tests.support.sounds import voice, wav, write_folder

FLAT = wav(3.3 * voice((120, 120)))  # near full scale


def median_f0(path):
    f0, _ = pyworld.harvest(*soundfile.read(path))
    return np.median(f0[f0 > 0])


@pytest.mark.parametrize(("low", "rate"), [(90, 8000), (220, 44_100)])
def test_twenty_hertz_higher(tmp_path, low, rate):
    speech = voice((low, low + 40), rate=48_000)
    files = {
        "u.wav": wav(soxr.resample(speech, 48_000, rate), rate),
        "up.f0": f"0 {low + 20}\n1 {low + 60}".encode(),
    }
    write_folder(tmp_path, files)
    reference, higher = resynth(tmp_path / "u.wav", [tmp_path / "up.f0"], out=tmp_path / "out")
    assert (reference, higher) == (tmp_path / "out/reference/u.wav", tmp_path / "out/up/u.wav")
    assert earmark.score(reference, higher)[0]["f0_rmse"] == pytest.approx(20, abs=1)
    assert soundfile.info(higher).duration == 1


def test_one_command_makes_the_folder_for_a_continuum(tmp_path, client):
    files = dict.fromkeys(["in/a.wav", "in/b.wav", "in/c.wav"], FLAT)
    files |= dict.fromkeys(["tilt/a_f0.txt", "tilt/b_f0.txt"], b"240\n0\n" * 50)
    write_folder(tmp_path, files)
    options = [
        "--f0",
        tmp_path / "tilt",
        "--out",
        tmp_path / "out",
        "--steps=3",
        "--frame-ms=10",
        "--strip=_f0",
    ]
    result = processes.earmark("resynth", tmp_path / "in", *options)
    assert result.stderr.endswith("lacking a contour or a recording: c\n")
    systems = ["reference", "tilt_step1", "tilt_step2", "tilt_step3"]
    paths = [tmp_path / "out" / system / "a.wav" for system in systems]
    assert [12 * np.log2(median_f0(path) / 120) for path in paths] == pytest.approx([0, 4, 8, 12], abs=0.15)
    assert max(np.abs(soundfile.read(path)[0]).max() for path in paths) < 0.951
    made = {str(path.relative_to(tmp_path)): path.read_bytes() for path in (tmp_path / "out").glob("*/*")}
    assert sorted(made) == [f"out/{system}/{utterance}.wav" for system in systems for utterance in "ab"]
    assert Experiment.opened(client, "intonation", files=made).status()["reference"] == "reference"


def test_a_single_file_and_never_over_another(tmp_path):
    write_folder(tmp_path, {"u.wav": FLAT, "u.f0": b"0 150\n1 150"})
    (written,) = resynth(tmp_path / "u.wav", [tmp_path / "u.f0"], out=tmp_path / "new.wav")
    assert (written, median_f0(written)) == (tmp_path / "new.wav", pytest.approx(150, abs=1))
    with pytest.raises(BadInput, match="exists already"):
        resynth(tmp_path / "u.wav", [tmp_path / "u.f0"], out=tmp_path / "u.wav")
    assert (tmp_path / "u.wav").read_bytes() == FLAT


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("f0/b.f0", b"150\n" * 200, "b.f0: it has no times.*5.0 ms"),
        ("f0/b.f0", b"0 150\n2 150", "b.f0: it lasts 2.00 s"),
        ("f0/b.f0", b"0 150\n0.4 150", "b.f0: the contour ends at 0.40 s"),
        ("f0/b.f0", b"0 0\n1 0", "b.f0: the contour has no voiced frame"),
        ("in/b.wav", wav(np.zeros(16_000)), "b.wav: the recording is silent"),
    ],
    ids=["no times", "long", "short", "unvoiced", "silent"],
)
def test_one_bad_file_leaves_nothing(tmp_path, name, data, cause):
    files = dict.fromkeys(["in/a.wav", "in/b.wav"], FLAT) | dict.fromkeys(
        ["f0/a.f0", "f0/b.f0"], b"0 150\n1 150"
    )
    write_folder(tmp_path, files | {name: data})
    with pytest.raises(BadInput, match=cause):
        resynth(tmp_path / "in", [tmp_path / "f0"], out=tmp_path / "out", jobs=1)
    assert list((tmp_path / "out").iterdir()) == []
