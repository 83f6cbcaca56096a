"""Two published webMUSHRA configs, with stand-in audio at the paths that they name."""

import re
import shutil

import numpy as np
import pytest
import yaml

from tests.support.api import Experiment
from tests.support.processes import Server, earmark, environment
from tests.support.sounds import wav, write_folder


@pytest.fixture
def imported(data, tmp_path):
    def run(name):
        """The experiment's file, what was said about it, and the pages of one listener."""
        source = data / "webmushra" / name
        paths = sorted(set(re.findall(r"configs/\S+\.wav", source.read_text())))
        tones = {
            path: wav(0.2 * np.sin(np.arange(4000) * (0.05 + at / 2000))) for at, path in enumerate(paths)
        }
        root = write_folder(tmp_path / "webMUSHRA", tones)
        env = environment(tmp_path / "data")
        made = earmark("create", shutil.copy(source, root / "configs"), env=env)
        assert made.returncode == 0, made.stderr
        id = re.search(r"experiment (\w+)", made.stderr)[1]
        (root / "again.yaml").write_text(described := earmark("describe", id, env=env).stdout)
        again = earmark("create", root / "again.yaml", env=env)
        assert (
            earmark("describe", re.search(r"experiment (\w+)", again.stderr)[1], env=env).stdout == described
        )
        with Server(tmp_path) as server:
            pages = Experiment(server.client, id).call("GET", "/preview").json()
        return (
            yaml.safe_load(described),
            made.stderr,
            [p["trials"] for p in pages if p["stage"] in {"practice", "test"}],
        )

    return run


def test_tts(imported):
    file, said, pages = imported("tts.yaml")
    assert {system: len(own) for system, own in file["audio"].items()} == dict.fromkeys(
        ["deep_voice", "fertiliity_griffin", "fertility", "reference", "tacotron_2"], 100
    )
    assert [len(page) for page in pages] == [5] * 100
    assert file["question"] == "Please rate each audio according to perceived speech quality and fluency."
    assert file["texts"]["sentence3"] == "Liaison With Local Law Enforcement Agencies"
    assert file["instructions"].startswith("## Speech synthesis evaluation\n\n**Welcome** to Jan's")
    assert [(own["name"], own["optional"]) for own in file["after"]] == [
        ("Rating", False),
        ("feedback", True),
    ]
    assert "bufferSize, showButtonPreviousPage, remoteService" in said


def test_enhancement(imported):
    file, said, pages = imported("enhancement.yaml")
    processings = ["noisy", "pe-se-bvm", "pe-bh-blw", "mmse", "mmse-se-bvm", "mmse-bh-blw"]
    counts = {system: len(own) for system, own in file["audio"].items()}
    assert counts == {"reference": 12, **dict.fromkeys(processings, 6)}
    assert all(path.endswith(f"-{own}.wav") for own in processings for path in file["audio"][own].values())
    assert [len(page) for page in pages] == [5] * 13
    assert (file["anchor35"], file["anchor70"], file["practice_trials"], file["texts"]) == (
        True,
        False,
        1,
        {},
    )
    assert "swwpzs" not in str([[{**trial, "audio": None} for trial in page] for page in pages])
    assert "C1 is noisy or mmse" in said
    assert "Taken for training, and left out: trial1 (line 14)" in said
