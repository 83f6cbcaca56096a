"""Small files in shapes that researchers really use, run as their authors would run them."""

import csv
import json
import os
import shlex
import subprocess
import sys

import pytest


@pytest.fixture
def run(data, tmp_path):
    def in_case(case, command):
        return subprocess.run(
            [sys.executable, "-m", "earmark", *shlex.split(command)],
            cwd=data.parent / "cases" / case,
            env=os.environ | {"EARMARK_DATA": str(tmp_path)},
            capture_output=True,
            text=True,
            check=False,
        )

    return in_case


@pytest.fixture
def analyze(run):
    def report(case, arguments):
        done = run(case, f"analyze {arguments} --json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return report


def means(report):
    return {system["system"]: round(system["mean"], 5) for system in report["systems"]}


def first_advice(refused):
    assert (refused.returncode, refused.stdout) == (1, "")
    return next(line for line in refused.stderr.splitlines() if line.startswith("  --"))


@pytest.mark.parametrize(
    ("case", "clip", "longest"), [("joined-mp3", "joined.mp3", 1.05), ("streamed-wav", "streamed.wav", 1)]
)
def test_audio_is_read_whole(run, case, clip, longest):
    scored = run(case, f"score reference.flac {clip} --metrics duration_ratio")
    (row,) = csv.DictReader(scored.stdout.splitlines())
    assert 0.995 <= float(row["duration_ratio"]) <= longest


@pytest.mark.parametrize(
    ("case", "path", "counts", "expected"),
    [
        (
            "headerless-means",
            "mos_list.txt",
            (None, 0, 5),
            {"sysA": 4.2, "sysB": 3.4, "sysC": 2.7, "sysD": 1.95},
        ),
        ("crowd-batch", "batch_results.csv", (96, 8, 4), {"alder": 4.1875, "birch": 3.28125, "cedar": 2}),
        (
            "listen-and-rate-folder",
            "results",
            (72, 6, 4),
            {"alder": 4.125, "birch": 3.08333, "cedar": 2.20833},
        ),
        (
            "p808-ccr-votes",
            "batch_votes_per_worker_.csv",
            (120, 8, 5),
            {"gentle": 1.35, "passthrough": 0.05, "reference": 0, "strong": -1.275},
        ),
        ("camelcase-transcription", "results.csv", (32, 8, 4), {"natural": 6.25, "synthetic": 32.14286}),
    ],
)
def test_tables_that_are_read_as_they_are(analyze, case, path, counts, expected):
    report = analyze(case, path)
    assert (report["n_ratings"], len(report["listeners"]), report["n_sentences"]) == counts
    assert means(report) == expected


def by_question(report):
    order = ("noisy", "gentle", "strong")
    return {own["question"]: [means(own)[system] for system in order] for own in report["questions"]}


def test_p835s_votes(analyze):
    assert by_question(analyze("p808-835-votes", "batch_all_votes_per_clip.csv")) == {
        "MOS_SIG": [4.2, 3.625, 2.625],
        "MOS_BAK": [1.9, 3.15, 4.275],
        "MOS_OVRL": [2.65, 3.375, 2.85],
    }


@pytest.mark.parametrize("name", ["ratings.csv", "with_system.csv"])
def test_p835s_columns(run, analyze, name):
    advice = first_advice(run("p835-columns", f"analyze {name}"))
    assert advice.split() == ["--questions", "sig,bak,ovrl"]
    assert by_question(analyze("p835-columns", name + advice)) == {
        "sig": [4.225, 3.775, 2.65],
        "bak": [1.7, 3.25, 4.225],
        "ovrl": [2.175, 3.3, 2.675],
    }


def test_the_first_pattern_offered_is_the_right_one(run, analyze):
    advice = first_advice(run("wrong-pattern-hint", "analyze ratings.csv"))
    report = analyze("wrong-pattern-hint", "ratings.csv" + advice)
    assert (means(report), report["n_sentences"]) == ({"K01": 3.45, "K02": 4.275, "K05": 2.95, "K09": 2.2}, 8)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("scores-truth-column", {"predicted_mos": (0.8134, 0.9973)}),
        ("predictor-column-named-model", {"predicted_mos": (0.8567, 0.9408)}),
        ("percent-scores", {"WER": (-0.9281, -0.9691), "UTMOS": (0.7486, 0.9202)}),
        ("reference-named-gt", {"mcd": (-0.194, -0.2854)}),
    ],
)
def test_scores(analyze, case, expected):
    found = analyze(case, "ratings.csv --scores scores.csv")["correlations"]
    assert {(c["metric"], c["n"]): round(c["pearson"], 4) for c in found} == {
        (metric, n): r for metric, own in expected.items() for n, r in zip((30, 6), own, strict=True)
    }


@pytest.mark.parametrize(
    ("case", "utterances"),
    [
        ("espnet-wav-folders", ["utt01", "utt02", "utt03"]),
        ("system-speaker-folders", ["spk1_utt01", "spk1_utt02", "spk2_utt01", "spk2_utt02"]),
    ],
)
def test_folders_inside_the_systems_folders(run, case, utterances):
    systems = ["alder", "birch", "reference"]
    rows = list(csv.DictReader(run(case, "score audio").stdout.splitlines()))
    assert [(row["system"], row["utterance"]) for row in rows] == [
        (s, u) for s in systems for u in utterances
    ]
    assert all(row["mcd"] for row in rows if row["system"] != "reference")
    created = run(case, "create audio --method mos")
    found = f"{len(rows)} clips of {len(utterances)} utterances, from 3 systems: alder, birch, reference."
    assert (created.returncode, found in created.stderr) == (0, True), created.stderr


@pytest.mark.parametrize(
    ("case", "arguments", "cause"),
    [
        ("two-tasks-config", "configs/study.yaml", "--task 2"),
        ("yaml-indent", "configs/study.yaml", "line 23: wrong indentation; `alder:` needs 2 more spaces"),
    ],
)
def test_what_cannot_be_made_an_experiment_names_the_cause(run, case, arguments, cause):
    refused = run(case, f"create {arguments}")
    assert (refused.returncode, cause in refused.stderr) == (1, True), refused.stderr
