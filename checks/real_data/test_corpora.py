"""`earmark score` on two published sets of zero-shot samples, with their tables of utterances."""

import csv
import json
import shutil

import pytest
import soundfile

from tests.support.processes import earmark

MODEL_FREE = ["duration", "speaking_rate", "longest_pause", "clipped", "f0_mean", "f0_std_st"]


def scored(*arguments):
    done = earmark("score", *arguments)
    assert done.returncode == 0, done.stderr
    return {(row["system"], row["utterance"]): row for row in csv.DictReader(done.stdout.splitlines())}


def table_of(folder):
    with (folder / "utterances.csv").open(encoding="utf-8") as file:
        return {row["utterance"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(("name", "systems", "is_parallel"), [("zeroshot", 11, True), ("yourtts", 6, False)])
def test_every_system_is_scored_with_and_without_the_reference(data, tmp_path, name, systems, is_parallel):
    folder, table = data / name, table_of(data / name)
    files = {(path.parent.name, path.stem): path for path in folder.glob("audio/*/*.flac")}
    rows = scored(folder / "audio", "--utterances", folder / "utterances.csv")
    assert (rows.keys(), len({system for system, _ in rows})) == (files.keys(), systems)
    for (system, utterance), row in rows.items():
        assert float(row["duration"]) == pytest.approx(
            soundfile.info(files[system, utterance]).duration, abs=1e-6
        )
        assert bool(row.get("mcd")) == (is_parallel and system != "reference")
        assert bool(row["speaking_rate"]) == bool(table[utterance]["text"])
        assert row.get("speaker", "") == table[utterance]["speaker"]
        assert 60 < float(row["f0_mean"]) < 350

    # The whole folder this time: its table is found, and its prompts are no system.
    copy = shutil.copytree(folder, tmp_path / name, ignore=shutil.ignore_patterns("reference"))
    alone = scored(copy)
    assert list(alone) == [key for key in rows if key[0] != "reference"]
    for key, row in alone.items():
        assert "mcd" not in row
        assert [row[metric] for metric in MODEL_FREE] == [rows[key][metric] for metric in MODEL_FREE]


def test_every_form_of_table_and_list_gives_the_same_scores(data, tmp_path):
    folder = data / "zeroshot"
    table = [row | {"prompt": str(folder / row["prompt"])} for row in table_of(folder).values()]
    forms = {
        "meta.lst": [
            f"{row['utterance']}|What the prompt says|{row['prompt']}|{row['text']}" for row in table
        ],
        "manifest.jsonl": [json.dumps(row) for row in table],
        "text": [f"{row['utterance']} {row['text']}" for row in table],
        "wav.scp": [f"{path.stem} {path}" for path in folder.glob("audio/valle/*.flac")],
    }
    for name, lines in forms.items():
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")

    def rates(system, utterances):
        rows = scored("--no-reference", system, "--utterances", utterances, "--metrics", "speaking_rate")
        return {key: float(row["speaking_rate"]) for key, row in rows.items()}

    expected = rates(folder / "audio/valle", folder / "utterances.csv")
    assert len(expected) == 4
    for utterances in (tmp_path / "meta.lst", tmp_path / "manifest.jsonl", tmp_path):
        assert rates(f"valle={tmp_path / 'wav.scp'}", utterances) == expected
