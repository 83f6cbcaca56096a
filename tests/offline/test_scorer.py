import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import earmark
from earmark import EarmarkError, Scorer
from earmark.metrics import recording
from tests.support.fixtures import require_module
from tests.support.sounds import voice, wav

RATE = 16_000
PCM = np.round(voice((120, 170), 0.3) * 32768).astype(np.int16)
FLOATS, REFERENCE = PCM / 32768, voice((130, 180), 0.3).astype(np.float32)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    (folder / "test.wav").write_bytes(wav(PCM))
    (folder / "reference.wav").write_bytes(wav(REFERENCE, subtype="FLOAT"))
    return folder / "test.wav", folder / "reference.wav"


@pytest.fixture
def analyses(monkeypatch):
    """The length of each recording that has been analysed."""
    lengths, prepare = [], recording.prepare
    monkeypatch.setattr(recording, "prepare", lambda x, rate: lengths.append(len(x)) or prepare(x, rate))
    return lengths


def test_it_gives_the_commands_scores(files):
    [row] = earmark.score(files[1], files[0], metrics="all")[:1]
    assert {"system": row["system"], "utterance": "test"} | Scorer().score(*files) == row


@pytest.mark.parametrize(
    "samples",
    [
        FLOATS,
        PCM,
        PCM.astype(">i2"),
        PCM.astype(np.int32) << 16,
        FLOATS[None],
        FLOATS[None, None],
        np.stack([FLOATS, FLOATS]),
        np.column_stack([PCM, PCM]),
        FLOATS.tolist(),
    ],
    ids=["float", "int16", "big-endian", "int32", "1 x n", "1 x 1 x n", "2 x n", "n x 2", "list"],
)
def test_arrays_score_as_their_file_does(files, samples):
    assert Scorer().score((samples, np.int64(RATE)), (REFERENCE, 16e3)) == Scorer().score(*map(str, files))


def test_unsigned_samples_are_centred():
    row = Scorer(metrics="clipped").score((np.array([128, 128, 128, 0] * 100, np.uint8), RATE))
    assert row["clipped"] == 0.25


def test_tensors(files):
    torch = require_module("torch")
    tensor, scorer = torch.tensor(FLOATS, dtype=torch.float32, requires_grad=True), Scorer()
    expected = scorer.score(files[0])
    assert (
        scorer.score((tensor[None] * 1, torch.tensor(RATE)))
        == scorer.score((torch.tensor(PCM), RATE))
        == expected
    )
    assert scorer.score((tensor.bfloat16(), RATE))["f0_mean"] == pytest.approx(expected["f0_mean"], abs=0.5)


@pytest.mark.parametrize(
    ("audio", "cause"),
    [
        (FLOATS, r"a path or \(samples, rate\)"),
        ((RATE, FLOATS), "the rate is second"),
        ((FLOATS, 16), "the rate is second"),
        ((FLOATS, None), "real numbers"),
        ((np.append(FLOATS, np.nan), RATE), "the audio: some samples are NaN"),
        ((np.stack([FLOATS] * 4), RATE), r"shape \(4, 4800\); give one clip"),
        ((np.stack([FLOATS[None]] * 2), RATE), "give one clip"),
        (([FLOATS, FLOATS[:9]], RATE), "one clip at a time"),
        ((PCM.astype(np.int64), RATE), "full scale of int64 is not known"),
        ((FLOATS[:0], RATE), "holds no samples"),
        ("nowhere.wav", "nowhere.wav: No such file"),
        (__file__, "not audio"),
    ],
)
def test_bad_audio_gets_its_cause(audio, cause):
    with pytest.raises(EarmarkError, match=cause):
        Scorer().score(audio)


def test_mistakes_in_the_options():
    for options, cause in [({"metrics": "nope"}, "no metric 'nope'"), ({"colour": 1}, "no option 'colour'")]:
        with pytest.raises(EarmarkError, match=cause):
            Scorer(**options)
    with pytest.raises(EarmarkError, match="mcd needs a reference"):
        Scorer(metrics="mcd").score((FLOATS, RATE))


def test_a_reference_is_analysed_once_until_it_changes(analyses, tmp_path):
    scorer, buffer, path = Scorer(metrics="mcd"), FLOATS.copy(), tmp_path / "reference.wav"
    path.write_bytes(wav(PCM))
    for reference in [(buffer, RATE), path] * 2:
        assert scorer.score((np.pad(PCM, 50), RATE), reference)["mcd"] < 0.01
    assert analyses.count(len(PCM)) == 2
    buffer[:] = REFERENCE
    path.write_bytes(wav(REFERENCE[:-1]))
    assert all(scorer.score((PCM, RATE), reference)["mcd"] > 0.1 for reference in [(buffer, RATE), path])


def test_memory_is_bounded():
    scorer, samples = Scorer(metrics="duration_ratio", cache_mb=2), np.tile(FLOATS, 4)
    tracemalloc.start()
    for cut in range(60):
        scorer.score((FLOATS, RATE), (samples[cut:], RATE))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 2**19 < kept < 2 * 2**20


def test_it_loads_neither_torch_nor_the_service(files):
    code = f"import sys, earmark; earmark.Scorer().score({str(files[0])!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "sqlalchemy", "fastapi", "pandas"} & set(loaded.split())
