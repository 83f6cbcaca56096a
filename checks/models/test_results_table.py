"""From real audio and ratings to the paper's table, in two commands."""

import json
import shutil

import pandas
import pytest

from tests.support.processes import earmark


def test_two_commands_give_the_table(yourtts, tmp_path):
    """All the ratings, and the scores of each system's four shortest clips."""
    for system in yourtts.audio.iterdir():
        (tmp_path / "audio" / system.name).mkdir(parents=True)
        for clip in sorted(system.iterdir(), key=lambda path: path.stat().st_size)[:4]:
            shutil.copyfile(clip, tmp_path / "audio" / system.name / clip.name)
    metrics = ["speaker_similarity", "predicted_mos"]
    scored = earmark(
        "score", tmp_path / "audio", "--utterances", yourtts.table, "--metrics", ",".join(metrics)
    )
    (tmp_path / "scores.csv").write_text(scored.stdout)
    files = {"MOS": yourtts.table.with_stem("naturalness"), "SMOS": yourtts.table.with_stem("similarity")}
    named = (f"{name}={path}" for name, path in files.items())
    done = earmark("analyze", *named, "--scores", tmp_path / "scores.csv", "--json")
    assert done.returncode == 0, done.stderr

    report = json.loads(done.stdout)
    expected = {name: pandas.read_csv(path).groupby("system").rating.mean() for name, path in files.items()}
    expected |= dict(pandas.read_csv(tmp_path / "scores.csv").groupby("system")[metrics].mean())
    assert len(report["results"]) == 6 * 4
    for row in report["results"]:
        assert row["mean"] == pytest.approx(expected[row["measure"]][row["system"]])
    assert expected["MOS"]["reference"] == pytest.approx(4.611, abs=0.001)
    assert "Predicted MOS was computed with distillmos@" in report["results_methods"]
