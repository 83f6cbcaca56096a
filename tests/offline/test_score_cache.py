from dataclasses import replace

import pytest

from earmark.metrics import Score, all_metrics
from earmark.metrics.engine import Request
from earmark.metrics.options import Options
from earmark.offline.pairing import Files
from earmark.offline.score_cache import ScoreCache
from tests.support.sounds import write_folder

METRICS = [all_metrics()[name] for name in ("mcd", "wer", "speaker_similarity", "predicted_mos")]
SETTINGS = Options().settings() | {"asr": "whisper@1,int8"}
SCORES = {
    m.name: Score(at / 3, details={"transcript": "é"}, signature=m.name) for at, m in enumerate(METRICS)
}


@pytest.fixture
def request_(tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))
    write_folder(tmp_path, {"clip": b"c", "reference": b"r", "prompt": b"p", "copy": b"c"})
    return Request(*(Files(tmp_path / name) for name in ("clip", "reference", "prompt")), "Hello", "en")


def lost(request, settings=SETTINGS):
    return SCORES.keys() - ScoreCache(settings).get(request, METRICS).keys()


def test_a_score_is_kept_until_something_that_it_reads_changes(request_, tmp_path):
    ScoreCache(SETTINGS).put(request_, METRICS, SCORES)
    assert ScoreCache(SETTINGS).get(replace(request_, test=Files(tmp_path / "copy")), METRICS) == SCORES
    assert lost(replace(request_, text="Hallo")) == lost(replace(request_, language="de")) == {"wer"}
    assert lost(request_, SETTINGS | {"asr": "whisper@2,int8"}) == {"wer"}
    assert lost(replace(request_, prompt=None)) == {"speaker_similarity"}
    assert lost(replace(request_, reference=Files(tmp_path / "reference", labels=tmp_path / "copy"))) == {
        "mcd"
    }
    (tmp_path / "prompt").write_bytes(b"q")
    assert lost(request_) == {"speaker_similarity"}
    (tmp_path / "clip").write_bytes(b"d")
    assert lost(request_) == SCORES.keys()


def test_failures_and_crashes_are_tried_again(request_):
    bad = {"wer": Score(None, "no memory", signature="wer", failed=True), "mcd": Score(None, "crashed")}
    ScoreCache(SETTINGS).put(request_, METRICS, SCORES | bad)
    assert lost(request_) == {"wer", "mcd"}


def test_a_damaged_or_unwritable_cache_costs_only_time(request_, tmp_path, monkeypatch, caplog):
    ScoreCache(SETTINGS).put(request_, METRICS, SCORES)
    assert (tmp_path / "cache/scores").stat().st_mode & 0o077 == 0  # it holds transcripts
    next(tmp_path.rglob("*.json")).write_text('{"half')
    assert lost(request_) == SCORES.keys()
    ScoreCache(SETTINGS).put(request_, METRICS, SCORES)
    assert not lost(request_)
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "clip"))
    cache = ScoreCache(SETTINGS)
    for _ in range(2):
        cache.put(request_, METRICS, SCORES)
    assert lost(request_) == SCORES.keys() and caplog.text.count("cannot be kept") == 1
