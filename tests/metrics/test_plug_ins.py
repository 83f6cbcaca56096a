"""A metric with a model, a prompt or a text, in the command line, the Scorer and the worker."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa

from earmark import Scorer
from earmark.metrics import Metric, all_metrics
from earmark.services.results import processes
from earmark.services.scoring import progress, tasks
from earmark.services.scoring.jobs import _engine
from earmark.storage.schema import scores
from earmark.worker import jobs
from tests.metrics import plug_in
from tests.support.api import Experiment, rows_of
from tests.support.sounds import wav, write_folder
from tests.support.working import score_here


def tone(peak, seconds=0.2, rate=16_000):
    return peak * np.cos(2 * np.pi * 200 * np.arange(int(seconds * rate)) / rate)


def clip(peak, **more):
    return wav(tone(peak, **more), more.get("rate", 16_000), subtype="FLOAT")


TABLE = "utterance,text,prompt,language\n" + "".join(f"u{u},a b {'c ' * u},voice.wav,pt\n" for u in range(5))
FILES = {
    f"{system}/u{u}.wav": clip(peak, seconds=0.2 + u / 100)
    for system, peak in (("a", 0.2), ("b", 0.4))
    for u in range(5)
}
FILES |= {"utterances.csv": TABLE.encode(), "voice.wav": clip(0.8)}


@pytest.fixture
def events(tmp_path, monkeypatch):
    """Installs the plug-in, here and for child processes. Gives what it has done since the last call."""
    entries = "".join(f"{name} = tests.metrics.plug_in:{name}\n" for name in plug_in.NAMES)
    package = {
        "METADATA": b"Name: extra\nVersion: 1\n",
        "entry_points.txt": f"[earmark.metrics]\n{entries}".encode(),
    }
    write_folder(tmp_path / "site/extra-1.dist-info", package)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv(
        "PYTHONPATH", os.pathsep.join(map(str, [tmp_path / "site", Path(__file__).parents[2]]))
    )
    monkeypatch.setenv("PLUG_IN_LOG", str(log := tmp_path / "log"))

    def forget():
        for cached in (all_metrics, tasks._computable, progress._metric_versions, _engine):
            cached.cache_clear()
        plug_in.PEAK._loaded.clear()
        processes.tables._process.close()  # it writes scores.csv, with the metrics that it started with

    def take():
        lines = log.read_text().splitlines()
        log.write_text("")
        return lines

    log.touch()
    forget()
    yield take
    forget()


def command(folder, files, metrics):
    arguments = ["score", write_folder(folder / "audio", files), "--metrics", metrics, "--jobs", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "earmark", *arguments], capture_output=True, text=True, check=True
    )
    return rows_of(done.stdout)


def check_levels(rows):
    assert [float(row["level"]) for row in rows] == [0.2] * 5 + [0.4] * 5
    assert [float(row["level_to_voice"]) for row in rows] == [0.25] * 5 + [0.5] * 5


def test_the_command_loads_once_and_runs_each_clip_and_the_prompt_once(events, tmp_path):
    check_levels(command(tmp_path, FILES, "level,level_to_voice"))
    assert events() == ["load", "batch 4", "batch 4", "batch 3"]


def test_a_clip_that_throws_or_crashes_in_a_batch_fails_alone(events, tmp_path):
    bad = {"a/u1.wav": clip(0.2, rate=plug_in.BAD_RATE), "b/u3.wav": clip(0.4, rate=plug_in.BAD_RATE + 1)}
    rows = command(tmp_path, FILES | bad, "level")
    assert [row["level"] for row in rows] == ["0.2", "", "0.2", "0.2", "0.2", "0.4", "0.4", "0.4", "", "0.4"]
    assert "ValueError: odd rate" in rows[1]["note"] and "crashed" in rows[8]["note"]


def test_the_worker_loads_once_and_fills_its_batches(events, context, client):
    experiment = Experiment.draft(client)
    experiment.call("PATCH", "/scoring", json={"metrics": "level, level_to_voice"})
    assert experiment.upload(FILES).is_success
    check_levels(score_here(context, experiment))
    assert events() == ["load", "batch 4", "batch 4", "batch 3"]


def test_a_scorer_keeps_its_model_and_its_prompt(events):
    scorer, prompt = Scorer(metrics="level_to_voice"), (tone(0.8), 16_000)
    ratios = [scorer.score((tone(peak), 16_000), prompt=prompt)["level_to_voice"] for peak in (0.2, 0.4)]
    assert ratios == [0.25, 0.5]
    assert events() == ["load", "batch 2", "batch 1"]


def test_the_voice_is_the_prompt_or_else_the_reference(events):
    scorer, (test, reference, prompt) = (
        Scorer(metrics="level_to_voice"),
        ((tone(p), 16_000) for p in (0.2, 0.4, 0.8)),
    )
    assert scorer.score(test, reference)["level_to_voice"] == 0.5
    assert scorer.score(test, reference, prompt=prompt)["level_to_voice"] == 0.25


def test_defaults_take_what_the_inputs_allow_but_load_no_model(events):
    row = Scorer().score((tone(0.2), 16_000), prompt=(tone(0.8), 16_000))
    assert (row["level_to_prompt"], "words" in row, "level" in row, events()) == (0.25, False, False, [])


def test_an_input_must_be_declared(events):
    row = Scorer(metrics="undeclared").score((tone(0.2), 16_000), text="a b")
    assert "add 'text' to the metric's inputs" in row["note"]
    with pytest.raises(ValueError, match="inputs is a tuple"):
        Metric("m", "M", 1, print, inputs="text")


def test_scores_follow_their_prompt_and_text_and_go_with_them(events, context, client):
    def stored():
        with context.db.read() as connection:
            return sorted(key.partition("|")[0] for key in connection.scalars(sa.select(scores.c.key)))

    def table(text, prompt):
        return {
            "utterances.csv": f"utterance,text,prompt,language\nu0,{text},v.wav,pt".encode(),
            "v.wav": clip(prompt),
        }

    first, second = (Experiment.draft(client) for _ in range(2))
    for experiment, text, prompt in ((first, "a b", 0.8), (second, "a b c", 0.4)):
        experiment.call("PATCH", "/scoring", json={"metrics": ["duration", "words", "level_to_prompt"]})
        assert experiment.upload(
            {"a/u0.wav": FILES["a/u0.wav"], "b/u0.wav": FILES["a/u0.wav"]} | table(text, prompt)
        ).is_success
    cells = [
        [score_here(context, e)[0][name] for name in ("words", "heard_as", "level_to_prompt")]
        for e in (first, second)
    ]
    assert cells == [["2.0", "pt", "0.25"], ["3.0", "pt", "0.5"]]
    assert events() == ["words", "words"]
    assert stored() == ["duration", "level_to_prompt", "level_to_prompt", "words", "words"]
    first.call("DELETE")
    assert stored() == ["duration", "level_to_prompt", "words"]
    assert not progress.to_do(context, second.id)


def test_a_job_stores_nothing_for_a_text_that_was_changed_meanwhile(events, context, client):
    experiment = Experiment.draft(client, texts={"u0": "a b"})
    experiment.call("PATCH", "/scoring", json={"metrics": ["words"]})
    experiment.upload({"a/u0.wav": FILES["a/u0.wav"]})
    [job] = progress.to_do(context, experiment.id)
    assert experiment.call("PATCH", json={"texts": {"u0": "a b c"}}).is_success
    jobs.score(context, job)
    assert events() == []
    assert score_here(context, experiment)[0]["words"] == "3.0"
