"""Checks that run real models, which they download. They need `make install-models`."""

import csv
from types import SimpleNamespace

import pytest

from tests.support.fixtures import require_module


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    require_module("rapidfuzz")
    monkeypatch.setenv("EARMARK_CACHE", str(tmp_path / "cache"))


def _corpus(folder):
    with (folder / "utterances.csv").open() as file:
        rows = {row["utterance"]: row for row in csv.DictReader(file)}
    return SimpleNamespace(
        audio=folder / "audio",
        table=folder / "utterances.csv",
        texts={name: row["text"] for name, row in rows.items()},
        prompts={name: folder / row["prompt"] for name, row in rows.items()},
        recordings=sorted(folder.glob("audio/reference/*.flac")),
    )


@pytest.fixture(scope="session")
def zeroshot(data):
    return _corpus(data / "zeroshot")


@pytest.fixture(scope="session")
def yourtts(data):
    return _corpus(data / "yourtts")
