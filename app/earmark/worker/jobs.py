"""The scoring job, as a DBOS workflow."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dbos import DBOS, SetWorkflowID

from earmark.errors import BadInput
from earmark.formats.audio import read_audio
from earmark.metrics import choose_metrics
from earmark.metrics.engine.pair import Scorer
from earmark.services import scoring
from earmark.services.context import Context
from earmark.storage.database import Database

QUEUE = "scoring"
_RECOVERIES = 2

log = logging.getLogger("earmark")
_context: Context


def launch(context: Context, worker_id: str) -> None:
    global _context
    _context = context
    DBOS(
        config={
            "name": "earmark",
            "system_database_url": _jobs_database(context.db),
            "sys_db_pool_size": 5,
            "executor_id": worker_id,  # the default is the same in every process, and re-runs live jobs
            "application_version": "1",  # pinned, or an upgrade would strand the queued jobs
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    # One at a time: the work is CPU-bound, and a crash then has one suspect.
    DBOS.register_queue(QUEUE, worker_concurrency=1, polling_interval_sec=0.1)


def enqueue(reference_audio: str, test_audios: Sequence[str]) -> None:
    """Does nothing if the same job is there already, so any number of workers may call it."""
    identity = " ".join([reference_audio, *test_audios, *scoring.signatures().values()])
    with SetWorkflowID(hashlib.sha256(identity.encode()).hexdigest()):
        DBOS.enqueue_workflow(QUEUE, score_utterance, reference_audio, list(test_audios))


def arguments(workflow: Any) -> tuple[str, list[str]]:
    reference_audio, test_audios = workflow.input["args"]
    return reference_audio, test_audios


@DBOS.workflow(name="score_utterance", max_recovery_attempts=_RECOVERIES)
def score_utterance(reference_audio: str, test_audios: list[str]) -> None:
    _score(reference_audio, test_audios)


@DBOS.step(name="score")
def _score(reference_audio: str, test_audios: list[str]) -> None:
    scorer = None
    for test_audio in test_audios:
        if scoring.is_scored(_context, reference_audio, test_audio):
            continue
        paths: list[Path] = [_context.audio.path(digest) for digest in (reference_audio, test_audio)]
        try:
            scorer = scorer or Scorer(read_audio(paths[0]), choose_metrics(None), scoring.OPTIONS)
            results = scorer.score(read_audio(paths[1]))
        except BadInput as error:
            log.warning("Cannot score: %s", error)
            scoring.save_failure(
                _context, reference_audio, test_audio, "the worker could not read the stored audio"
            )
        else:
            scoring.save(_context, reference_audio, test_audio, results)


def _jobs_database(db: Database) -> str:
    """On SQLite a file of its own, so that polling for jobs never makes a rating wait."""
    if not db.is_sqlite:
        return db.url.render_as_string(hide_password=False)
    jobs = Database(db.url.set(database=f"{db.url.database}.jobs"))
    with jobs.read():  # connecting turns WAL on, which DBOS does not
        pass
    jobs.close()
    return jobs.url.render_as_string()
