"""Each run is a process of its own, which has not imported torch."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from earmark.pretrained.files import fetch
from tests.support.api import rows_of, wait_for
from tests.support.processes import earmark

TINY = "openai/whisper-tiny"


def test_the_tts_set_on_todays_systems(zeroshot, tmp_path):
    """All the recordings, and each system's shortest clip."""
    audio = tmp_path / "audio"
    shutil.copytree(zeroshot.audio / "reference", audio / "reference", copy_function=shutil.copyfile)
    for system in zeroshot.audio.iterdir():
        (audio / system.name).mkdir(exist_ok=True)
        shortest = min(system.iterdir(), key=lambda path: path.stat().st_size)
        shutil.copyfile(shortest, audio / system.name / shortest.name)
    options = ["--utterances", zeroshot.table, "--metrics", "tts", "--asr", "openai/whisper-base"]
    done = earmark("score", audio, *options)
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    rows = rows_of(done.stdout)
    assert len(rows) == 25 and len({row["system"] for row in rows}) == 11
    for column in ("wer", "cer", "transcript", "speaker_similarity", "predicted_mos", "duration"):
        assert all(row[column] for row in rows), column
    recordings = [row for row in rows if row["system"] == "reference"]
    errors = sum(
        int(row[f"wer_{kind}"]) for row in recordings for kind in ("substitutions", "deletions", "insertions")
    )
    pooled = 100 * errors / sum(int(row["wer_words"]) for row in recordings)
    decimals = 3 if sum(float(row["wer"]) for row in rows) / len(rows) < 2 else 2
    assert pooled < 6 and f" {pooled:.{decimals}f} ±" in done.stderr
    assert "taken to be `en`" in done.stderr and "not a MOS" in done.stderr

    again = earmark("score", audio, *options)
    assert again.stdout == done.stdout and "25 of 25 clips were scored before" in again.stderr


def test_an_interrupted_run_resumes_and_a_new_checkpoint_costs_only_itself(zeroshot, tmp_path):
    shutil.copytree(zeroshot.audio / "reference", tmp_path / "audio/reference")
    arguments = [
        "score",
        tmp_path / "audio",
        "--utterances",
        zeroshot.table,
        "--metrics",
        "wer",
        "--asr",
        TINY,
    ]
    command = [sys.executable, "-m", "earmark", *arguments, "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: any((tmp_path / "cache").rglob("*.json")))
        process.send_signal(signal.SIGKILL)
    kept, total = (len([*tmp_path.rglob(pattern)]) for pattern in ("*.json", "*.flac"))
    assert 0 < kept < total
    assert f"{kept} of {total} clips were scored before" in earmark(*arguments).stderr
    shutil.copytree(zeroshot.audio / "valle", tmp_path / "audio/valle")
    done = earmark(*arguments)
    assert f"{total} of {len(rows_of(done.stdout))} clips were scored before" in done.stderr


def test_offline_from_a_folder(zeroshot, tmp_path):
    shutil.copytree(fetch(TINY).path, tmp_path / "my-whisper")
    arguments = ["score", zeroshot.recordings[0], "--utterances", zeroshot.table, "--metrics", "wer", "--asr"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    [row] = rows_of(earmark(*arguments, tmp_path / "my-whisper", env=offline).stdout)
    assert float(row["wer"]) < 20 and "|asr:my-whisper@" in row["signature"]

    refused = earmark(*arguments, TINY, env=offline)
    assert (refused.returncode, refused.stdout) == (1, "") and "Traceback" not in refused.stderr
    assert f"Error: {TINY}: there is no such file or folder, and it cannot be fetched" in refused.stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (["--speaker-model", TINY], "is not a speaker model"),
        (["--device", "gpu"], "the device is cpu, cuda"),
        (["--device", "cuda:9"], "finds no cuda:9 here"),
        (["--language", "elvish"], "'elvish' is no known language"),
    ],
)
def test_a_mistake_is_named_before_any_work(zeroshot, tmp_path, option, message):
    done = earmark(
        "score", zeroshot.audio, "--utterances", zeroshot.table, "--metrics", "tts", "--asr", TINY, *option
    )
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr.splitlines()[-1]
    assert not (tmp_path / "cache").exists()
