"""Estimation Error on real articulograph data, for both speakers as the target."""

from statistics import fmean

import pytest
import soundfile

import earmark
from earmark.formats.ema_corpus import corpus_entries
from earmark.metrics.ee_evidence import articulation_of
from earmark.services import convert_files
from earmark.services.inversion_training import train_on
from tests.support.sounds import wav, write_folder


@pytest.mark.parametrize(("source", "target"), [("male", "female"), ("female", "male")])
def test_ee_orders_natural_converted_and_wrong_speech(data, tmp_path, source, target):
    source, target = data / "ema" / source, data / "ema" / target
    with corpus_entries(target / "train") as entries:
        (tmp_path / "inversion").write_bytes(train_on(entries).encode())
    convert_files.train(source / "train", target / "train", method="gmm", utterances=25, out=tmp_path / "gmm")
    convert_files.apply(tmp_path / "gmm", source / "test", out=tmp_path / "converted")
    recordings = sorted((target / "test").glob("*.flac"))  # neighbours are different sentences
    for path, other in zip(recordings, [*recordings[1:], recordings[0]], strict=True):
        samples, rate = soundfile.read(path)
        copies = {"natural": wav(samples, rate), "quieter": wav(samples * 10 ** (-12 / 20), rate)}
        copies["wrong"] = wav(*soundfile.read(other))
        write_folder(tmp_path, {f"{name}/{path.stem}.wav": copy for name, copy in copies.items()})

    options = {"metrics": "ee", "inversion": tmp_path / "inversion", "ema": target / "test", "jobs": None}
    rows = {
        name: earmark.score(target / "test", tmp_path / name, **options)
        for name in ("natural", "quieter", "converted", "wrong")
    }
    ee = {name: fmean(row["ee"] for row in own) for name, own in rows.items()}
    moved = max(abs(a["ee"] - b["ee"]) for a, b in zip(rows["natural"], rows["quieter"], strict=True))
    bits = {
        name: articulation_of((r["ee_evidence"] for r in own), name=name).information
        for name, own in rows.items()
    }
    print(target.name, ee, moved, {name: (own.before, own.after) for name, own in bits.items()})
    assert ee["natural"] < ee["converted"] < ee["wrong"]
    assert moved < 0.05
    assert bits["converted"].before > bits["converted"].after > bits["wrong"].after
