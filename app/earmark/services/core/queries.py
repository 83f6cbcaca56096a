"""The SQL that all features share: loading an experiment, hiding it, and pending erasures."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from earmark.errors import Conflict, NotFound
from earmark.formats.corpus.records import System, Utterance
from earmark.methods.grouping import group_by
from earmark.methods.running.trials import PROMPT, Kind
from earmark.services.core.records import Experiment, Prompt, Setup, Stimulus, all_settings
from earmark.storage import score_rows
from earmark.storage.schema import (
    erasures,
    experiments,
    listeners,
    now,
    prompts,
    stimuli,
    systems,
    trials,
    utterances,
)

NOT_HIDDEN = experiments.c.delete_at.is_(None)
NO_PART = experiments.c.study_id.is_(None)
HOME_ID = sa.func.coalesce(experiments.c.study_id, experiments.c.id)
_REVISION = sa.select(experiments.c.id, experiments.c.revision)


def with_parts(experiment_id: str | sa.ScalarSelect[Any]) -> sa.ColumnElement[bool]:
    return sa.or_(experiments.c.id == experiment_id, experiments.c.study_id == experiment_id)


def _home_of(experiment_id: str) -> sa.ScalarSelect[Any]:
    return sa.select(HOME_ID).where(experiments.c.id == experiment_id).correlate(None).scalar_subquery()


def load_experiment(connection: sa.Connection, experiment_id: str, *, lock: bool = False) -> Experiment:
    """`lock` keeps other writers of it waiting until the transaction ends. A part's lock is its study's."""
    rows: Sequence[sa.Row[Any]] = []
    if experiment_id.isalnum():
        if lock:
            connection.execute(_REVISION.where(experiments.c.id == _home_of(experiment_id)).with_for_update())
        rows = connection.execute(sa.select(experiments).where(with_parts(experiment_id))).all()
    if not any(row.id == experiment_id for row in rows):
        raise _unknown(experiment_id)
    return Experiment.with_parts(rows)[0]


def load_home(connection: sa.Connection, experiment_id: str) -> Experiment:
    """The experiment; for a part, its study."""
    experiment = load_experiment(connection, experiment_id)
    return load_experiment(connection, experiment.study_id) if experiment.study_id else experiment


def load_whole(
    connection: sa.Connection, experiment_id: str, action: str, *, lock: bool = False
) -> Experiment:
    """Refuses a part, since only its study can do the `action`."""
    experiment = load_experiment(connection, experiment_id, lock=lock)
    if experiment.study_id:
        raise study_only(load_experiment(connection, experiment.study_id), action)
    return experiment


def study_only(study: Experiment, action: str) -> Conflict:
    return Conflict(f"this is a part of the study {study.name!r} ({study.id}); {action} there")


def find_by_id(connection: sa.Connection, experiment_id: str, *, lock: bool = False) -> tuple[str, int]:
    """Returns the id and the revision."""
    query = (_REVISION.with_for_update() if lock else _REVISION).where(experiments.c.id == experiment_id)
    if not (row := experiment_id.isalnum() and connection.execute(query).first()):
        raise _unknown(experiment_id)
    return experiment_id, row.revision


def find_by_code(connection: sa.Connection, code: str) -> tuple[str, int]:
    """Returns the id and the revision."""
    row = code.isalnum() and connection.execute(_REVISION.where(experiments.c.code == code, NO_PART)).first()
    if not row:
        raise NotFound("there is no listening test at this link; check that it is complete")
    return row.id, row.revision


def _unknown(experiment_id: str) -> NotFound:
    return NotFound(f"there is no experiment {experiment_id!r}")


def set_experiment(connection: sa.Connection, experiment_id: str, **values: Any) -> None:
    """Also raises its revision. Listeners' calls watch a study's revision only: raise that with a part's."""
    _set(connection, experiments.c.id == experiment_id, values)


def set_with_parts(connection: sa.Connection, experiment_id: str, **values: Any) -> None:
    _set(connection, with_parts(experiment_id), values)


def _set(connection: sa.Connection, which: sa.ColumnElement[bool], values: dict[str, Any]) -> None:
    connection.execute(
        experiments.update().where(which).values(revision=experiments.c.revision + 1, **values)
    )


def rescore_soon(connection: sa.Connection, experiment_id: str) -> None:
    """Makes the workers look for unscored clips again: they do so for each new revision."""
    set_experiment(connection, experiment_id)


def _rows(connection: sa.Connection, table: sa.Table, experiment_id: str) -> sa.CursorResult[Any]:
    query = sa.select(table).where(table.c.experiment_id == experiment_id)
    return connection.execute(query.order_by(*table.primary_key))


def load_stimuli(connection: sa.Connection, experiment_id: str) -> list[Stimulus]:
    return [Stimulus(**row) for row in _rows(connection, stimuli, experiment_id).mappings()]


def load_utterances(connection: sa.Connection, experiment_id: str) -> dict[str, Utterance]:
    """Those of which something is known. `prompt` is left None: see `Setup.prompts`."""
    rows = _rows(connection, utterances, experiment_id)
    return {
        row.name: Utterance(row.name, row.text, row.speaker, None, row.language, row.extra) for row in rows
    }


def load_systems(connection: sa.Connection, experiment_id: str) -> dict[str, System]:
    """Those that have a group or a step."""
    rows = _rows(connection, systems, experiment_id)
    return {row.name: System(row.name, row.group, row.step) for row in rows}


def load_setup(connection: sa.Connection, experiment_id: str, *, lock: bool = False) -> Setup:
    experiment = load_experiment(connection, experiment_id, lock=lock)
    home = experiment.home_id
    prompt_rows = _rows(connection, prompts, home).mappings()
    clips = [*(Prompt(system=PROMPT, **row) for row in prompt_rows), *load_stimuli(connection, home)]
    return Setup(
        experiment,
        {clip.key: clip for clip in clips},
        load_utterances(connection, home),
        load_systems(connection, home),
        load_experiment(connection, home) if experiment.study_id else None,
    )


def load_texts(connection: sa.Connection, experiment_id: str) -> dict[str, str]:
    query = sa.select(*utterances.c["name", "text"]).where(utterances.c.text.is_not(None)).order_by("name")
    return dict(connection.execute(query.where(utterances.c.experiment_id == experiment_id)).all())


def load_settings(connection: sa.Connection, experiment: Experiment) -> dict[str, Any]:
    """All that `PATCH /experiments/{id}` takes, but the name."""
    if experiment.study_id:
        return experiment.design.model_dump(exclude=experiment.design.shared_settings())
    texts, systems = load_texts(connection, experiment.id), load_systems(connection, experiment.id)
    return all_settings(experiment.design, texts, systems) | {"metrics": experiment.scoring.metrics}


def clip_table(clip: Stimulus) -> sa.Table:
    return prompts if isinstance(clip, Prompt) else stimuli


def store_gains(connection: sa.Connection, experiment_id: str, clips: Iterable[Stimulus]) -> None:
    for table, in_table in group_by(clips, clip_table).items():
        update = table.update().where(*by_key(table, experiment_id))
        connection.execute(update, [clip_key(clip) | {"gain": clip.gain} for clip in in_table])


def by_key(table: sa.Table, experiment_id: str) -> list[sa.ColumnElement[bool]]:
    """The conditions that find one row of an experiment. Each other key column is a parameter, key_NAME."""
    names = (column for column in table.primary_key if column.name != "experiment_id")
    return [table.c.experiment_id == experiment_id, *(c == sa.bindparam(f"key_{c.name}") for c in names)]


def clip_key(clip: Stimulus) -> dict[str, Any]:
    return {"key_system": clip.system, "key_utterance": clip.utterance}


def present_listeners(experiment_id: str | sa.Column[str]) -> sa.ColumnElement[bool]:
    """Not the erased ones. Their blank rows stay for good, so that nobody else gets their numbers."""
    return sa.and_(listeners.c.experiment_id == experiment_id, listeners.c.state != "erased")


def ratings_of(experiment_id: str, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    """Selects from the scored trials that have an answer."""
    return (
        sa.select(*columns)
        .select_from(trials.join(listeners))
        .where(
            listeners.c.experiment_id == experiment_id,
            trials.c.kind == Kind.SCORED,
            trials.c.answered_at.is_not(None),
        )
    )


def has_ratings(connection: sa.Connection, experiment_id: str, *, since_round: int = 1) -> bool:
    """Any answer counts, except to a practice trial. In a study, so does one in any other of its tests."""
    tests = sa.select(experiments.c.id).where(with_parts(_home_of(experiment_id)))
    begun = (listeners.c.experiment_id.in_(tests), listeners.c.reached > 0, listeners.c.round >= since_round)
    answered = (trials.c.kind != Kind.PRACTICE, trials.c.answered_at.is_not(None))
    return bool(
        connection.scalar(sa.select(trials.c.id).join(listeners).where(*begun, *answered).exists().select())
    )


def put_off_deletion(connection: sa.Connection, experiment_id: str, until: datetime) -> bool:
    """False if its deletion was due already."""
    update = experiments.update().where(with_parts(experiment_id), experiments.c.delete_at > now())
    return bool(connection.execute(update.values(delete_at=until)).rowcount)


def due_for_deletion(connection: sa.Connection, *, lock: str | None = None) -> Sequence[str]:
    """The ids of the experiments. With `lock`, only that one, which is then locked."""
    query = sa.select(experiments.c.id).where(experiments.c.delete_at <= now())
    if lock:
        query = query.where(experiments.c.id == lock).with_for_update()
    return connection.scalars(query).all()


def delete_rows(connection: sa.Connection, table: sa.Table, experiment_id: str, most: int) -> int:
    some = sa.select(table.c.id).where(table.c.experiment_id == experiment_id).limit(most)
    return connection.execute(table.delete().where(table.c.id.in_(some))).rowcount


def delete_experiment(connection: sa.Connection, experiment_id: str) -> Sequence[str]:
    """Returns the hashes of its audio."""
    audio = (sa.select(t.c.audio).where(t.c.experiment_id == experiment_id) for t in (stimuli, prompts))
    digests = connection.scalars(sa.union(*audio)).all()
    connection.execute(experiments.delete().where(experiments.c.id == experiment_id))
    score_rows.delete_imported(connection, experiment_id)
    return digests


def add_erasure(connection: sa.Connection, digests: list[str]) -> None:
    connection.execute(erasures.insert().values(id=secrets.token_hex(8), files=digests, steps_done=0))


def pending_erasures(connection: sa.Connection) -> Sequence[sa.Row[Any]]:
    return connection.execute(sa.select(erasures)).all()


def advance_erasures(connection: sa.Connection, ids: Collection[str], steps_done: int) -> None:
    """Counts one more step for those that are still at `steps_done`."""
    update = erasures.update().where(erasures.c.id.in_(ids), erasures.c.steps_done == steps_done)
    connection.execute(update.values(steps_done=steps_done + 1))


def delete_erasures(connection: sa.Connection, ids: Collection[str], *, steps_done: int = 0) -> None:
    """Only those that have done at least so many steps."""
    connection.execute(erasures.delete().where(erasures.c.id.in_(ids), erasures.c.steps_done >= steps_done))
