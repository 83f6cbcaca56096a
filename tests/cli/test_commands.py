import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from earmark.methods import all_methods
from earmark.metrics.registry import all_metrics, presets
from earmark.services.core.score_settings import ScoreSettings
from earmark.settings import Settings
from tests.support.api import rows_of
from tests.support.processes import earmark, environment
from tests.support.sounds import corpus, voice, wav, write_folder

DOCS = "".join(path.read_text() for path in (Path(__file__).parents[2] / "docs").rglob("*.md"))


def test_score_then_analyze(tmp_path):
    audio = write_folder(tmp_path, corpus(utterances=2) | {"beta/utt10.wav": wav(voice())})
    scored = earmark("score", audio / "reference", *sorted(audio.iterdir()), "--metrics", "f0_rmse,mcd")
    rows = rows_of(scored.stdout)
    assert list(rows[0]) == ["system", "utterance", "f0_rmse", "mcd", "alignment", "signature", "note"]
    assert [float(row["f0_rmse"]) for row in rows[:4]] == pytest.approx([12, 12, 24, 24], abs=3)
    assert (rows[4]["utterance"], rows[4]["mcd"]) == ("utt10", "")
    (tmp_path / "scores.csv").write_text(scored.stdout)
    lines = [
        f"L{who},{s},utt{u},{r + who}"
        for who in range(2)
        for s, r in (("alpha", 4), ("beta", 1))
        for u in range(2)
    ]
    (tmp_path / "r.csv").write_text("\n".join(["listener,system,utterance,rating", *lines]))
    arguments = ["analyze", tmp_path / "r.csv", "--scores", tmp_path / "scores.csv"]
    assert json.loads(earmark(*arguments, "--json").stdout)["correlations"][0]["pearson"] < -0.95
    printed = earmark(*arguments, "--csv", tmp_path / "out", env={"PYTHONIOENCODING": "ascii"})
    assert re.search(r"alpha +4 +4\.50", printed.stdout)
    assert printed.stdout.startswith("Read 8 ratings as mos on the scale 1-5: ") and not printed.stderr
    assert [row["mean"] for row in rows_of((tmp_path / "out/systems.csv").read_text())] == ["4.5", "1.5"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("score {0}/a/u.wav {0}/nowhere", "nowhere: no such file"),
        ("score {0}/a {0}/b --preset sptk", "choose from espnet, pymcd, seed-tts-eval, versa"),
        ("score {0}/a {0}/b --metrics f0_rmse_events", "give --labels"),
        ("score {0}/a {0}/b --labels {0}/r.csv", "r.csv, line 1: expected a start time"),
        ("resynth {0}/a/u.wav --f0 {0}/r.csv --out {0}/x.wav", "r.csv: not an F0 contour"),
        ("score {0}/a {0}/b --metrics polqa", "no metric 'polqa'"),
        ("analyze {0}/r.csv --scale five", "not LOW-HIGH"),
        ("analyze {0}/r.csv --html {0}/r.csv", "overwrite its own input"),
        ("analyze {0}/a/u.wav", "u.wav: "),
        ("create {0}/nowhere --method mos", "nowhere: no such file or folder"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    write_folder(
        tmp_path, {"a/u.wav": wav(voice()), "b/u.wav": b"words", "r.csv": b"listener,system,rating\nL,a,3\n"}
    )
    result = earmark(*arguments.format(tmp_path).split(), env=environment(tmp_path / "data"))
    lines = [line for line in result.stderr.splitlines() if not line.startswith("Found ")]
    assert (result.returncode, result.stdout, len(lines)) == (1, "", 1), result.stderr
    assert cause in lines[0]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import earmark.cli.main", {"numpy", "pydantic", "rich"}),
        ("from earmark import score", {"scipy", "pyworld", "matplotlib", "chardet"}),
        ("from earmark import score, analyze", {"fastapi", "sqlalchemy", "dbos"}),
        ("import earmark.cli.running, earmark.metrics as m; m.all_metrics()", {"pyworld", "dbos"}),
    ],
)
def test_what_is_not_loaded(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not absent & set(loaded.split())


def test_help_leads_with_the_five_main_commands():
    commands = re.findall(r"(?m)^  ([a-z]+)  ", earmark("--help").stdout)
    assert commands[:5] == ["demo", "create", "serve", "score", "analyze"]
    assert {"import", "user", "inversion"} < set(commands)


def test_every_setting_is_documented():
    names = [f"EARMARK_{name.upper()}" for name in Settings.model_fields]
    names += [name for method in all_methods().values() for name in method.design.model_fields]
    names += [*ScoreSettings.model_fields, *all_metrics(), *presets()]
    assert [name for name in names if f"`{name}`" not in DOCS] == []
