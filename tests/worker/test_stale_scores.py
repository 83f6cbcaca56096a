"""Scores that must be computed again: of a metric that threw, and of a clip that was read in part."""

import sqlite3
import zipfile
from contextlib import closing

import pytest
import sqlalchemy as sa

from earmark.metrics.pair import Pair
from earmark.services.archives import importing
from earmark.services.core.queries import load_stimuli
from earmark.services.experiments.queries import forget_scores
from earmark.services.scoring.jobs import save_failure
from earmark.services.scoring.progress import revisions, to_do
from earmark.storage.schema import scores, stimuli
from earmark.worker import jobs
from tests.support.api import Experiment
from tests.support.archives import RELEASES, altered, expected
from tests.support.sounds import corpus
from tests.support.working import score_here

FIRST_RELEASE = RELEASES[0]
AS_IT_STORED_A_THROW = (
    "UPDATE scores SET value = NULL, reason = 'the metric failed (MemoryError: )' WHERE recipe LIKE 'lsd|%'"
)


@pytest.fixture
def experiment(client):
    return Experiment.opened(client, files=corpus(utterances=1))


@pytest.fixture
def thrown(context, experiment, monkeypatch):
    """The F0 metrics threw on both pairs."""
    with monkeypatch.context() as patch:
        patch.setattr(Pair, "contours", property(lambda _: 1 / 0))
        jobs.score(context, *to_do(context, experiment.id))
    return experiment


def test_rescore_tries_a_metric_that_threw_again(context, thrown):
    assert thrown.status()["scoring"] == {"total": 2, "done": 0, "failed": 2}
    before = thrown.table("scores")[0]
    assert "the metric failed (ZeroDivisionError" in before["note"] and not to_do(context, thrown.id)
    thrown.call("POST", "/rescore")
    waiting = thrown.table("scores")[0]
    assert waiting["mcd"] == before["mcd"] != "" and waiting["note"].endswith(": not scored yet")
    assert float(score_here(context, thrown)[0]["f0_rmse"]) == pytest.approx(12, abs=2)


def test_a_second_try_that_crashes_keeps_the_other_scores(context, thrown):
    thrown.call("POST", "/rescore")
    for task in to_do(context, thrown.id)[0]:
        save_failure(context, [task], "it crashed")
    assert thrown.status()["scoring"] == {"total": 2, "done": 0, "failed": 2}
    assert all(row["mcd"] and row["note"].endswith(": it crashed") for row in thrown.table("scores"))


@pytest.mark.parametrize("prefix", ["", "imported {id}|"], ids=["computed", "imported"])
def test_a_throw_that_the_first_release_stored_as_done(install, tmp_path, prefix):
    about, _ = expected(FIRST_RELEASE)
    experiment_id = about["experiments"][about["exported"]]["id"]
    zipfile.ZipFile(FIRST_RELEASE / "data.zip").extractall(tmp_path / "old")
    with closing(sqlite3.connect(tmp_path / "old/earmark.sqlite")) as database, database:
        database.execute(AS_IT_STORED_A_THROW)
        database.execute("UPDATE scores SET recipe = ? || recipe", [prefix.format(id=experiment_id)])
    old = install("old")
    experiment = Experiment(old.client, experiment_id)
    for tasks in to_do(old.context, experiment_id):  # metrics that have a new version
        jobs.score(old.context, tasks)
    progress = experiment.status()["scoring"]
    assert progress["failed"] == progress["total"] > 0
    experiment.call("POST", "/rescore")
    assert all(row["lsd"] for row in score_here(old.context, experiment))


def test_a_throw_in_an_archive_of_the_first_release(context, client, tmp_path):
    archive = altered(FIRST_RELEASE / "experiment.zip", tmp_path, sql=AS_IT_STORED_A_THROW)
    experiment = Experiment(client, importing.import_experiment(context, archive, "experiment.zip"))
    assert all("lsd: not scored yet" in row["note"] for row in experiment.table("scores"))


@pytest.mark.parametrize(("system", "kept"), [("alpha", ["beta"]), ("reference", [])])
def test_a_clips_scores_are_forgotten_and_the_workers_told(context, experiment, system, kept):
    score_here(context, experiment)
    revision = revisions(context)[experiment.id]
    with context.db.write() as connection:
        (clip,) = (clip for clip in load_stimuli(connection, experiment.id) if clip.system == system)
        forget_scores(connection, clip.audio)
    assert [row["system"] for row in experiment.table("scores") if row["mcd"]] == kept
    assert revisions(context)[experiment.id] > revision


def test_a_clip_that_is_not_measured_again_yet_shows_no_scores(context, experiment):
    score_here(context, experiment)
    with context.db.write() as connection:
        connection.execute(stimuli.update().where(stimuli.c.system == "alpha").values(measured=False))
    assert [row["note"] for row in experiment.table("scores")] == ["not scored yet", ""]


def test_a_job_that_outlives_its_experiment_stores_nothing(context, experiment):
    ((task, _),) = to_do(context, experiment.id)
    assert experiment.call("DELETE", "").is_success
    save_failure(context, [task], "it crashed")
    with context.db.read() as connection:
        assert connection.execute(sa.select(scores)).all() == []


def test_a_stored_clip_that_is_refused_says_why(context, experiment):
    ((task, _),) = to_do(context, experiment.id)
    stored = context.audio.path(task.test.audio)
    stored.write_bytes(stored.read_bytes()[:999])
    jobs.score(context, [task])
    assert any("the stored clip: the file is truncated" in row["note"] for row in experiment.table("scores"))
