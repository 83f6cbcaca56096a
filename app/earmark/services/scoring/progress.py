"""How far an experiment's scoring has come, and what is left for the workers.

Looking up every score is slow, and the dashboard asks every two seconds. So a worker stores each task's state
in `score_progress` when it looks for work, and each job updates its row there.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import sqlalchemy as sa

from earmark.formats.names import in_order
from earmark.methods.grouping import group_by
from earmark.metrics import all_metrics
from earmark.metrics.engine import requests_at_once
from earmark.services.core.context import Context
from earmark.services.core.queries import find_by_id, load_experiment, load_home, rescore_soon
from earmark.services.core.records import Experiment
from earmark.services.scoring import queries
from earmark.services.scoring.experiment_scores import Clip, Plan, with_scores
from earmark.services.scoring.tasks import State, Task
from earmark.storage.files.file_uses import lock_files


@dataclass(frozen=True)
class Progress:
    """In clips."""

    total: int
    done: int
    failed: int


def progress(connection: sa.Connection, experiment: Experiment) -> Progress:
    counts = queries.progress_counts(connection, experiment.id, _stamp(connection, experiment.id))
    if not counts:  # no worker has looked since the last change
        counts = Counter(map(_state, with_scores(connection, experiment, whole=False).clips))
    return Progress(sum(counts.values()), counts.get(State.DONE, 0), counts.get(State.FAILED, 0))


def revisions(context: Context) -> dict[str, int]:
    with context.db.read() as connection:
        return queries.revisions(connection)


def to_do(context: Context, experiment_id: str) -> list[list[Task]]:
    """The jobs that would finish its scoring. This also brings `score_progress` up to date."""
    with context.db.read() as connection:
        stamp = _stamp(connection, experiment_id)
        states_before = queries.task_states(connection, experiment_id)
        counted = queries.progress_counts(connection, experiment_id, stamp)
        planned = with_scores(connection, load_experiment(connection, experiment_id), whole=False)
    clips = [(clip, _remaining_tasks(clip)) for clip in planned.clips]
    if counted != Counter(map(_state, planned.clips)):
        _store_progress(context, experiment_id, stamp, clips, states_before)
    waiting = [(clip.utterance, task) for clip, tasks in clips for task in tasks]
    # The quick metrics come first, and any worker can compute them.
    return _jobs([entry for entry in waiting if not entry[1].needs_models] or waiting, planned)


def _jobs(waiting: Sequence[tuple[str, Task]], planned: Plan) -> list[list[Task]]:
    """One job an utterance, so that its reference is analysed once. A model wants several, for full batches.

    Which utterances share a job does not depend on what is done, so a later search finds the same jobs.
    """
    if not waiting:
        return []
    utterances = {name: place for place, name in enumerate(in_order({c.utterance for c in planned.clips}))}
    together = math.ceil(
        requests_at_once(waiting[0][1].chosen_metrics()) * len(utterances) / len(planned.clips)
    )
    distinct = {task.id: (utterances[name], task) for name, task in waiting}.values()
    ordered = sorted(distinct, key=lambda entry: (entry[0], not entry[1].reference, entry[1].id))
    jobs = group_by(ordered, lambda entry: entry[0] // together).values()
    return [[task for _, task in job] for job in jobs]


def retry_failed(context: Context, experiment_id: str) -> None:
    with context.db.read() as connection:
        experiment = load_home(connection, experiment_id)
        clips = with_scores(connection, experiment, whole=False).clips
    keys = [
        c.task.keys[name]._replace(key=row.key) for c in clips for name, row in c.stored.items() if row.failed
    ]
    with context.db.write() as connection:
        # Scores are shared, so other experiments may have counted these failures too.
        for affected in sorted({experiment.id, *queries.experiments_with_failures(connection)}):
            rescore_soon(connection, affected)
        queries.delete_failed_scores(connection, keys)


def _state(clip: Clip) -> State:
    if clip.waiting:
        return State.PARTLY_FAILED if clip.has_failed else State.WAITING
    return State.FAILED if clip.has_failed else State.DONE


def _remaining_tasks(clip: Clip) -> list[Task]:
    """One for any worker, and then one for a worker with earmark[models]."""
    waiting = clip.waiting if clip.is_measured else ()
    with_models = tuple(name for name in waiting if all_metrics()[name].packages)
    plain = tuple(name for name in waiting if name not in with_models)
    return [clip.task.only(names) for names in (plain, with_models) if names]


def _store_progress(
    context: Context,
    experiment_id: str,
    stamp: str,
    clips: Sequence[tuple[Clip, Sequence[Task]]],
    states_before: Mapping[str, str],
) -> None:
    rows: dict[str, tuple[str, int]] = {}
    for clip, tasks in clips:
        state = _state(clip)
        name = tasks[-1].id if tasks else state  # the clips that no job will change share a row a state
        rows[name] = (state, rows.get(name, (state, 0))[1] + 1)
    with context.db.write() as connection:
        lock_files(connection)  # as jobs do, so that none finishes during this
        if stamp == _stamp(connection, experiment_id):
            for name, state_now in queries.task_states(connection, experiment_id).items():
                if name in rows and state_now != states_before.get(name):  # its job has just finished
                    rows[name] = (state_now, rows[name][1])
            queries.replace_progress(connection, experiment_id, stamp, rows)


def _stamp(connection: sa.Connection, experiment_id: str) -> str:
    """Stored progress holds until the experiment changes, or the installed metrics do."""
    return f"{find_by_id(connection, experiment_id)[1]} {_metric_versions()}"


@cache
def _metric_versions() -> str:
    versions = [(metric.name, metric.version) for metric in all_metrics().values()]
    return hashlib.sha256(repr(versions).encode()).hexdigest()[:12]
