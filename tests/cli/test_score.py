"""`earmark score` as a process: what it prints, another package's metrics, and crashes."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from earmark.metrics.summary import student_95
from tests.support.api import rows_of
from tests.support.processes import earmark
from tests.support.sounds import corpus, voice, wav, write_folder

DOCS = (Path(__file__).parents[2] / "docs/reference/metrics.md").read_text()
RISKY = """
import ctypes
from earmark.metrics import Metric, Score

def risky(pair):
    match pair.test.rate:
        case 8001: ctypes.string_at(0)
        case 8002: ctypes.PyDLL(None).sleep(600)  # holds the GIL
        case 8003: raise KeyError("oops")
        case 8004: return Score(float("nan"))
    return Score(1)

METRIC = Metric("risky", "Risky", 1, risky)
CLASH = Metric("mcd", "Another", 1, risky)
"""


def installed(folder, module, code, entry_points):
    files = {
        f"{module}.py": code.encode(),
        "extra-1.dist-info/METADATA": b"Name: extra\nVersion: 1\n",
        "extra-1.dist-info/entry_points.txt": f"[earmark.metrics]\n{entry_points}\n".encode(),
    }
    return os.environ | {"PYTHONPATH": str(write_folder(folder, files))}


def test_the_summary_has_t_intervals(tmp_path):
    flat = {"r": (100, 100, 100), "s": (110, 120, 160)}
    write_folder(
        tmp_path, {f"{s}/{u}.f0": f"0 {hz}\n0.01 {hz}".encode() for s in flat for u, hz in enumerate(flat[s])}
    )
    result = earmark("score", tmp_path / "r", tmp_path / "s", "--metrics", "f0_rmse,f0_corr")
    margin = stats.ttest_1samp([10, 20, 60], 0).confidence_interval().high - 30
    assert re.search(rf"\ns +3 +30\.00 ± {margin:.2f} +-\n", result.stderr), result.stderr
    assert "f0_rmse|v1|f0:given|align:auto" in result.stderr
    assert "3 x f0_corr: an F0 contour is constant" in result.stderr


@pytest.mark.parametrize("df", [1, 2, 3, 10, 44, 1000, 10**6])
def test_students_t_equals_scipys(df):
    assert student_95(df) == pytest.approx(stats.t.ppf(0.975, df), rel=1e-5)


def test_the_command_fails_only_if_nothing_could_be_scored(tmp_path):
    write_folder(tmp_path, corpus(utterances=2) | {"alpha/utt0.wav": b"words"})
    some, none = (
        earmark("score", tmp_path / "reference", tmp_path / test) for test in ("alpha", "alpha/utt0.wav")
    )
    assert (some.returncode, none.returncode) == (0, 1)
    assert "utt0.wav: not audio" in rows_of(some.stdout)[0]["note"] in none.stderr


def test_a_terminal_sees_a_progress_bar(tmp_path):
    write_folder(tmp_path, corpus())
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "earmark",
        "score",
        tmp_path / "reference",
        tmp_path / "alpha",
        "--metrics=mcd",
    ]
    output = subprocess.check_output(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, text=True)
    assert "2/3" in os.read(screen, 4096).decode()
    assert len(rows_of(output)) == 3


def test_the_documented_plug_in_adds_its_column(tmp_path):
    code = re.search(r"```python\n(.*?)```", DOCS, re.DOTALL)[1]
    name, module = re.search(r'"earmark.metrics"\]\n(\w+) = "(\w+):METRIC"', DOCS).groups()
    env = installed(tmp_path, module, code, f"{name} = {module}:METRIC")
    write_folder(tmp_path, {"a.wav": wav(voice()), "b.wav": wav(voice() / 2)})
    (row,) = rows_of(earmark("score", tmp_path / "a.wav", tmp_path / "b.wav", env=env).stdout)
    assert float(row[name]) == pytest.approx(-20 * np.log10(2), abs=0.001)
    assert f"+{name}:v1|" in row["signature"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_crash_or_a_hang_costs_one_file(tmp_path, jobs):
    env = installed(tmp_path, "risky", RISKY, "a = risky:METRIC\nb = risky:CLASH\nc = nowhere:METRIC")
    rates = range(8000, 8006)
    write_folder(tmp_path, {f"{rate}/u.wav": wav(voice(seconds=0.2), rate) for rate in [*rates, 16_000]})
    folders = [tmp_path / str(rate) for rate in [16_000, *rates]]
    result = earmark(
        "score", *folders, "--metrics=duration_ratio,risky", "--timeout=3", f"--jobs={jobs}", env=env
    )
    assert [(bool(row["duration_ratio"]), row["note"]) for row in rows_of(result.stdout)] == [
        (True, ""),
        *[(False, "the analysis crashed, or ran out of time, on this pair")] * 2,
        (True, "risky: the metric failed (KeyError: 'oops')"),
        (True, "risky: the result is not a finite number"),
        (True, ""),
    ]
    assert (result.returncode, result.stderr.count("is left out")) == (0, 2)


def test_scoring_loads_nothing_slow_that_it_does_not_need():
    code = "import sys, earmark.cli.score_output, earmark.offline.score; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "pydantic", "yaml", "regex", "earmark.methods"}.intersection(loaded)
