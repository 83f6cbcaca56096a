"""The SQL of scoring: scores and their progress, annotations, inversion models, and workers."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from earmark.errors import NotFound
from earmark.services.core.queries import NO_PART, NOT_HIDDEN
from earmark.services.core.records import Key
from earmark.services.scoring.tasks import ScoreKey, State
from earmark.storage.database import upsert
from earmark.storage.schema import (
    annotations,
    experiments,
    models,
    now,
    prompts,
    score_progress,
    scores,
    stimuli,
    utterances,
    workers,
)

Rows = Sequence[Any]
OUTSIDE_SCORES = "scores"  # the one kind of annotation that no metric reads

_IS_UNFINISHED = models.c.state.in_(("queued", "training"))
# Takes its JSON as text: lists of floats take five times the memory, and would be encoded under the lock.
_ANNOTATIONS_AS_TEXT = annotations.to_metadata(sa.MetaData())
_ANNOTATIONS_AS_TEXT.c.content.type = sa.types.NullType()
_SCORE_AT = sa.and_(*(column == sa.bindparam(f"at_{column.name}") for column in scores.primary_key))
_FAILURES = sa.select(scores.c.key, scores.c.failed).where(
    scores.c.reference_audio.in_(["", sa.bindparam("reference")]), scores.c.test_audio == sa.bindparam("test")
)


def revisions(connection: sa.Connection) -> dict[str, int]:
    query = sa.select(experiments.c.id, experiments.c.revision).where(NOT_HIDDEN, NO_PART)
    return dict(connection.execute(query).all())


def clips(connection: sa.Connection, experiment_id: str) -> Rows:
    query = sa.select(*stimuli.c["system", "utterance", "audio", "measured"])
    return connection.execute(query.where(stimuli.c.experiment_id == experiment_id)).all()


def prompt_audio(connection: sa.Connection, experiment_id: str) -> dict[str, str]:
    """By utterance."""
    query = sa.select(prompts.c.utterance, prompts.c.audio).where(prompts.c.experiment_id == experiment_id)
    return dict(connection.execute(query).all())


def text(connection: sa.Connection, experiment_id: str, utterance: str) -> str:
    where = (utterances.c.experiment_id == experiment_id, utterances.c.name == utterance)
    return connection.scalar(sa.select(utterances.c.text).where(*where)) or ""


def texts_without_language(connection: sa.Connection, experiment_id: str) -> Sequence[str]:
    where = (utterances.c.experiment_id == experiment_id, utterances.c.language.is_(None))
    return connection.scalars(sa.select(utterances.c.text).where(*where, utterances.c.text != "")).all()


def scoring_settings(connection: sa.Connection) -> Sequence[dict[str, Any]]:
    return connection.scalars(sa.select(experiments.c.scoring).where(NOT_HIDDEN)).all()


def scores_of_clips(
    connection: sa.Connection, experiment_id: str, reference: str | None, *, whole: bool
) -> Iterator[Any]:
    """Of an experiment's clips, alone or against its reference, whichever experiment asked for them.

    Each row starts with the primary key. Unless `whole`, only `failed` follows.
    """
    test, against = stimuli.alias("test"), stimuli.alias("against")
    alone = sa.select(*(scores.c if whole else (*scores.primary_key, scores.c.failed))).where(
        test.c.experiment_id == experiment_id, scores.c.test_audio == test.c.audio
    )
    yield from connection.execute(alone.where(scores.c.reference_audio == ""))
    paired = alone.where(
        against.c.experiment_id == experiment_id,
        against.c.system == reference,
        against.c.utterance == test.c.utterance,
        scores.c.reference_audio == against.c.audio,
    )
    yield from connection.execute(paired)


def failures(connection: sa.Connection, reference_audio: str, test_audio: str) -> dict[str, bool]:
    """For each stored key of one clip, whether its score failed."""
    rows = connection.execute(_FAILURES, {"reference": reference_audio, "test": test_audio})
    return dict(rows.all())


def save_scores(connection: sa.Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    upsert(connection, scores, rows)


def delete_failed_scores(connection: sa.Connection, keys: Iterable[ScoreKey]) -> None:
    if places := [{f"at_{name}": value for name, value in key._asdict().items()} for key in keys]:
        connection.execute(scores.delete().where(_SCORE_AT, scores.c.failed), places)


def progress_counts(connection: sa.Connection, experiment_id: str, stamp: str) -> dict[str, int]:
    """The clips in each state. Empty unless they were counted under this stamp."""
    query = sa.select(score_progress.c.state, sa.func.sum(score_progress.c.clips))
    query = query.where(score_progress.c.experiment_id == experiment_id, score_progress.c.stamp == stamp)
    return dict(connection.execute(query.group_by(score_progress.c.state)).all())


def task_states(connection: sa.Connection, experiment_id: str) -> dict[str, str]:
    query = sa.select(score_progress.c.task, score_progress.c.state)
    return dict(connection.execute(query.where(score_progress.c.experiment_id == experiment_id)).all())


def replace_progress(
    connection: sa.Connection, experiment_id: str, stamp: str, tasks: Mapping[str, tuple[str, int]]
) -> None:
    """`tasks` has each task's state, and its number of clips."""
    connection.execute(score_progress.delete().where(score_progress.c.experiment_id == experiment_id))
    if rows := [{"task": task, "state": state, "clips": clips} for task, (state, clips) in tasks.items()]:
        connection.execute(score_progress.insert().values(experiment_id=experiment_id, stamp=stamp), rows)


def finish_task(connection: sa.Connection, task_id: str, state: State) -> None:
    """In every experiment that waits for it."""
    had_failed = score_progress.c.state.in_((State.PARTLY_FAILED, State.FAILED))
    update = score_progress.update().where(score_progress.c.task == task_id)
    connection.execute(update.values(state=sa.case((had_failed, State.FAILED), else_=state)))


def experiments_with_failures(connection: sa.Connection) -> set[str]:
    failed = score_progress.c.state.in_((State.PARTLY_FAILED, State.FAILED))
    return set(connection.scalars(sa.select(score_progress.c.experiment_id).where(failed).distinct()))


def annotation_digests(connection: sa.Connection, experiment_id: str) -> Rows:
    query = sa.select(*annotations.c["system", "utterance", "kind", "digest"])
    query = query.where(annotations.c.experiment_id == experiment_id, annotations.c.kind != OUTSIDE_SCORES)
    return connection.execute(query).all()


def outside_scores(connection: sa.Connection, experiment_id: str) -> Rows:
    query = sa.select(*annotations.c["system", "utterance", "content"])
    query = query.where(annotations.c.experiment_id == experiment_id, annotations.c.kind == OUTSIDE_SCORES)
    return connection.execute(query).all()


def annotation_content(connection: sa.Connection, digest: str) -> Any:
    content = connection.scalar(
        sa.select(annotations.c.content).where(annotations.c.digest == digest).limit(1)
    )
    if content is None:
        raise NotFound("the contour, labels or EMA have been removed")
    return content


def annotation_row(experiment_id: str, stimulus: Key, kind: str, json_text: str) -> dict[str, str]:
    place = {"experiment_id": experiment_id, "system": stimulus[0], "utterance": stimulus[1], "kind": kind}
    return place | {"digest": hashlib.sha256(json_text.encode()).hexdigest(), "content": json_text}


def save_annotations(connection: sa.Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    upsert(connection, _ANNOTATIONS_AS_TEXT, rows)


def delete_annotations(connection: sa.Connection, experiment_id: str, kind: str) -> None:
    where = (annotations.c.experiment_id == experiment_id, annotations.c.kind == kind)
    connection.execute(annotations.delete().where(*where))


def model(connection: sa.Connection, model_id: str, *, owner_id: int | None = None) -> sa.Row[Any]:
    """With `owner_id`, another user's model gets the same answer as one that does not exist."""
    query = sa.select(models).where(models.c.id == model_id)
    row = connection.execute(query).first() if model_id.isalnum() else None
    if row is None or owner_id not in (None, row.owner_id):
        raise NotFound("there is no such model")
    return row


def models_of(connection: sa.Connection, owner_id: int) -> Rows:
    query = sa.select(models).where(models.c.owner_id == owner_id).order_by(models.c.created_at.desc())
    return connection.execute(query).all()


def unfinished_models(connection: sa.Connection) -> Sequence[str]:
    return connection.scalars(sa.select(models.c.id).where(_IS_UNFINISHED)).all()


def add_model(connection: sa.Connection, **values: Any) -> None:
    connection.execute(models.insert().values(created_at=now(), **values))


def update_unfinished_model(connection: sa.Connection, model_id: str, **values: Any) -> None:
    update = models.update().where(models.c.id == model_id, _IS_UNFINISHED)
    if not connection.execute(update.values(**values)).rowcount:
        raise NotFound("the model has been deleted, or trained already")


def delete_model(connection: sa.Connection, model_id: str) -> None:
    connection.execute(models.delete().where(models.c.id == model_id))


def experiment_scored_with(connection: sa.Connection, model_id: str) -> sa.Row[Any] | None:
    rows = connection.execute(sa.select(*experiments.c["name", "owner_id", "scoring"])).all()
    return next((row for row in rows if row.scoring.get("inversion") == model_id), None)


def database_time(connection: sa.Connection) -> datetime:
    """Machines' clocks differ. All that share an SQLite file are on one machine."""
    if connection.dialect.name == "sqlite":
        return now()
    return connection.execute(
        sa.select(sa.func.timezone("UTC", sa.func.now(), type_=sa.DateTime))
    ).scalar_one()


def save_heartbeat(
    connection: sa.Connection, worker_id: str, moment: datetime, *, takes_models: bool, oldest: datetime
) -> None:
    """Also drops the workers that were last seen before `oldest`."""
    upsert(connection, workers, [{"id": worker_id, "seen_at": moment, "takes_models": takes_models}])
    connection.execute(workers.delete().where(workers.c.seen_at < oldest))


def delete_worker(connection: sa.Connection, worker_id: str) -> None:
    connection.execute(workers.delete().where(workers.c.id == worker_id))


def workers_seen_since(connection: sa.Connection, moment: datetime) -> dict[str, bool]:
    query = sa.select(workers.c.id, workers.c.takes_models).where(workers.c.seen_at >= moment)
    return dict(connection.execute(query).all())
