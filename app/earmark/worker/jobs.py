"""The scoring job, as a DBOS workflow."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from dbos import DBOS, SetWorkflowID

from earmark.errors import BadInput, NotFound
from earmark.metrics import choose_metrics
from earmark.metrics.engine.scorer import Scorer
from earmark.metrics.options import Options
from earmark.offline.isolation import CRASHED, allowance, time_limit
from earmark.services.core.context import Context
from earmark.services.scoring.jobs import Side, StoredPair, load_source, missing_metrics, save, save_failure
from earmark.storage.job_queue import queue_database
from earmark.worker import current

RECOVERIES = 2

log = logging.getLogger("earmark")
context: Context  # of this process, once launched


def launch(installation: Context, worker_id: str) -> None:
    global context
    context = installation
    url, engine_options = queue_database(context.db)
    DBOS(
        config={
            "name": "earmark",
            "system_database_url": url,
            "db_engine_kwargs": engine_options,
            "sys_db_pool_size": 5,
            "executor_id": worker_id,  # the default is the same in every process, and re-runs live jobs
            "application_version": "1",  # pinned, or an upgrade would strand the queued jobs
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    # One at a time: the work is CPU-bound, and a crash then has one suspect.
    DBOS.register_queue(current.QUEUE, worker_concurrency=1, polling_interval_sec=1)


def enqueue(pairs: Sequence[StoredPair]) -> None:
    """Pairs with one reference. Does nothing if the same job is there, so every worker may call it."""
    with SetWorkflowID(id_of(pairs)):
        DBOS.enqueue_workflow(current.QUEUE, score_utterance, [asdict(pair) for pair in pairs])


def id_of(pairs: Sequence[StoredPair]) -> str:
    identity = json.dumps([[pair.reference.audio, pair.test.audio, pair.recipes()] for pair in pairs])
    return hashlib.sha256(identity.encode()).hexdigest()


def pairs_of(workflow: Any) -> list[StoredPair]:
    return _pairs(*workflow.input["args"])


def _pairs(plain: list[dict[str, Any]]) -> list[StoredPair]:
    """Jobs hold plain values, which outlive a renamed class."""
    return [StoredPair(Side(**p["reference"]), Side(**p["test"]), Options(**p["options"])) for p in plain]


@DBOS.workflow(name="score_utterance", max_recovery_attempts=RECOVERIES)
def score_utterance(pairs: list[dict[str, Any]]) -> None:
    """It has no steps: the stored scores are its checkpoints."""
    with current.running():
        score(context, _pairs(pairs))


def score(context: Context, pairs: Sequence[StoredPair]) -> None:
    scorer = None
    for pair in pairs:
        with current.attempt(on_failure=partial(save_failure, context, pair, CRASHED)):
            if not (missing := missing_metrics(context, pair)):
                continue
            try:
                metrics = choose_metrics(None, pair.options)
                if scorer is None:
                    reference = load_source(context, pair.reference, "the stored reference").decode()
                    scorer = Scorer(reference, metrics, pair.options)
                analysed = scorer.pair(load_source(context, pair.test, "the stored clip").decode())
            except NotFound:
                continue  # no experiment asks for this pair any more
            except BadInput as error:
                log.warning("Cannot score %s against %s: %s", pair.test.audio, pair.reference.audio, error)
                save_failure(context, pair, str(error))
                continue
            with time_limit(allowance(analysed.seconds)):
                results = scorer.score_pair(analysed)
            save(context, pair, {name: results[name] for name in missing})
