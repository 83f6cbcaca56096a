"""What holds of the metrics with models without running one. checks/models/ runs them."""

import subprocess
import sys

import numpy as np
import pytest

import earmark
from earmark.metrics import choose_metrics
from earmark.metrics.registry import EVERY_INPUT
from earmark.metrics.summary import mean_score
from earmark.pretrained import devices
from tests.support.sounds import corpus, voice, write_folder


def names(*arguments, **options):
    return [metric.name for metric in choose_metrics(*arguments, **options)]


def test_a_purpose_adds_to_the_defaults_what_the_input_allows():
    defaults = names(inputs=EVERY_INPUT)
    assert names("tts", inputs=EVERY_INPUT) == [
        *defaults,
        "wer",
        "cer",
        "speaker_similarity",
        "predicted_mos",
    ]
    assert names("codec") == [*names(), "pesq", "stoi", "si_sdr"]
    assert names("tts", inputs=[]) == [*names(inputs=[]), "predicted_mos"]
    assert not any(m.packages or m.name == "si_sdr" for m in choose_metrics("all", inputs=EVERY_INPUT))
    with pytest.raises(earmark.EarmarkError, match="needs a reference, or each utterance's prompt"):
        names("speaker_similarity", inputs=[])


def test_without_the_extra_the_defaults_work_and_the_rest_say_how_to_get_it(tmp_path):
    folder = write_folder(tmp_path, corpus(utterances=1))
    code = "import sys; sys.modules['torch'] = None; from earmark.cli.main import main; main()"

    def score(*options):
        return subprocess.run(
            [sys.executable, "-c", code, "score", folder, *options], capture_output=True, text=True
        )

    assert score().returncode == 0
    refused = score("--metrics", "tts")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "Left out: wer needs each utterance's text" in refused.stderr
    assert "needs earmark[models], and torch is not installed" in refused.stderr.splitlines()[-1]


def test_error_rates_are_pooled():
    """1 error in 2 words and 1 in 8 are 2 in 10. The errors beyond that rate are 0.6 and -0.6."""
    rows = [{"wer": 50.0, "wer_words": 2}, {"wer": 12.5, "wer_words": 8}, {"wer": None, "wer_words": None}]
    pooled = mean_score(rows, "wer")
    assert (pooled.value, pooled.n) == (20, 2)
    assert pooled.margin == pytest.approx(12.706 * 100 * np.sqrt(2 * 0.72) / 10, rel=1e-3)
    assert mean_score([{"wer": 50.0}, {"wer": 12.5}], "wer").value == 31.25  # as seed-tts-eval has it


def test_the_report_pools_a_systems_error_rate(tmp_path):
    """Pooled, the systems' rates are 10, 20 and 30. Their plain means are not on a line."""
    rates = {"a": (100, 0), "b": (20, 20), "c": (30, 30)}
    ratings = [f"L{n},{s},u{u},{5 - at}" for n in range(3) for at, s in enumerate(rates) for u in range(2)]
    scores = [f"{s},u{u},{rates[s][u]},{words}" for s in rates for u, words in enumerate((1, 9))]
    (tmp_path / "r.csv").write_text("\n".join(["listener,system,utterance,rating", *ratings]))
    (tmp_path / "s.csv").write_text("\n".join(["system,utterance,wer,wer_words", *scores]))
    report = earmark.analyze(
        tmp_path / "r.csv", scores=tmp_path / "s.csv", method="mos", scale="1-5"
    ).to_dict()
    [of_systems] = (one for one in report["correlations"] if one["level"] == "system")
    assert (of_systems["metric"], of_systems["sign_as_expected"]) == ("wer", True)
    assert of_systems["pearson"] == pytest.approx(-1)


@pytest.mark.parametrize(("delay", "gain"), [(0, 1), (1234, 0.1), (-77, -1)])
def test_si_sdr_is_the_level_of_added_noise_whatever_the_delay_and_gain(delay, gain):
    clean = np.pad(voice((120, 200, 140), 2), 2000)
    noise = np.random.default_rng(0).normal(size=len(clean))
    noisy = clean + noise * np.linalg.norm(clean) / np.linalg.norm(noise) / 100
    [row] = earmark.score((clean, 16_000), (gain * np.roll(noisy, delay), 16_000), metrics="si_sdr")
    assert row["si_sdr"] == pytest.approx(40, abs=0.2)


def test_another_timing_has_no_si_sdr():
    [row] = earmark.score((voice(seconds=1), 16_000), (voice(seconds=1.3), 16_000), metrics="si_sdr")
    assert row["si_sdr"] is None and "not aligned in time" in row["note"]


def test_the_copies_fit_a_containers_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "_CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    monkeypatch.setattr(devices.os, "sysconf", lambda name: 2**18)  # 64 GB
    limit.write_text("max\n")
    assert devices.copies_that_fit({"a", "resemblyzer"}, "cpu", at_most=32) == 12  # 48 GB by 4
    assert devices.copies_that_fit({"a"}, "cpu", at_most=2) == 2
    assert devices.copies_that_fit({"a"}, "cuda:0", at_most=32) == 1
    limit.write_text(f"{9 * 2**30}\n")
    assert devices.copies_that_fit({"a"}, "cpu", at_most=32) == 2
    assert devices.copies_that_fit({*"abcd"}, "cpu", at_most=32) == 1
