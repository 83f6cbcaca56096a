"""Storage that fails under a job is not the pair's fault."""

import errno
from datetime import timedelta

import pytest
import sqlalchemy as sa

from earmark.services.scoring import queries, workers
from earmark.services.scoring.progress import to_do
from earmark.storage import schema
from earmark.worker import jobs
from tests.support.api import Experiment
from tests.support.sounds import corpus
from tests.support.working import score_here


@pytest.fixture
def experiment(client):
    return Experiment.opened(client, files=corpus(utterances=1))


def progress_after_a_job(context, experiment):
    (tasks,) = to_do(context, experiment.id)
    jobs.score(context, tasks)
    return experiment.status()["scoring"]


@pytest.mark.parametrize(
    ("error", "failed"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 0),
        (sa.exc.OperationalError("INSERT", None, Exception("the server closed the connection")), 0),
        (ZeroDivisionError(), 1),
    ],
    ids=["disk", "database", "the pair's own fault"],
)
def test_only_the_pairs_own_fault_is_a_failed_score(context, experiment, monkeypatch, error, failed):
    def fail_once(*_):
        monkeypatch.undo()
        raise error

    monkeypatch.setattr(jobs, "save", fail_once)
    assert progress_after_a_job(context, experiment) == {"total": 2, "done": 1, "failed": failed}
    assert len(to_do(context, experiment.id)) == 1 - failed


def test_audio_that_is_away_is_scored_when_it_is_back(context, experiment):
    audio = context.settings.data / "audio"
    away = audio.rename(audio.with_name("away"))
    assert progress_after_a_job(context, experiment) == {"total": 2, "done": 0, "failed": 0}
    away.rename(audio)
    assert all(row["mcd"] for row in score_here(context, experiment))


def test_a_heartbeat_goes_by_the_databases_clock(context, monkeypatch):
    workers.report_alive(context, "punctual")
    tomorrow = schema.now() + timedelta(days=1)
    monkeypatch.setattr(queries, "now", lambda: tomorrow)
    workers.report_alive(context, "ahead")
    assert workers.alive(context).keys() == ({"ahead"} if context.db.is_sqlite else {"ahead", "punctual"})
