"""An experiment and its stimuli, as the other services load them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from earmark.errors import NotFound
from earmark.methods import find_method
from earmark.methods.base import Design, Method
from earmark.methods.grouping import group_by
from earmark.methods.trials import Grid
from earmark.services.score_settings import ScoreSettings
from earmark.storage.schema import experiments, listeners, stimuli, trials


@dataclass(frozen=True)
class Playback:
    """What all of an experiment's clips are brought to, so that none can be told by its format or level."""

    rate: int
    channels: int
    loudness: float | None  # LUFS; None leaves the levels as they are
    headroom_gain: float  # when they are left: what keeps the highest peak from clipping


@dataclass(frozen=True)
class Experiment:
    id: str
    code: str
    owner_id: int
    name: str
    method: Method[Any]
    state: str
    design: Design
    reference: str | None
    playback: Playback | None
    scoring: ScoreSettings
    demo: bool
    created_at: datetime

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "Experiment":
        method = find_method(row.method)
        playback = Playback(**row.playback) if row.playback else None
        design = method.design.model_validate(row.design)
        return cls(
            row.id,
            row.code,
            row.owner_id,
            row.name,
            method,
            row.state,
            design,
            row.reference,
            playback,
            ScoreSettings.model_validate(row.scoring),
            row.demo,
            row.created_at,
        )


@dataclass(frozen=True)
class Stimulus:
    experiment_id: str
    system: str
    utterance: str
    filename: str
    audio: str
    rate: int
    channels: int
    seconds: float
    peak: float
    loudness: float | None
    clipped: bool


def rescore_soon(connection: sa.Connection, experiment_id: str) -> None:
    """Makes the workers look for unscored pairs again."""
    own = experiments.update().where(experiments.c.id == experiment_id)
    connection.execute(own.values(revision=experiments.c.revision + 1))


def load_experiment(connection: sa.Connection, experiment_id: str, *, lock: bool = False) -> Experiment:
    """`lock` keeps other writers of this experiment waiting until the transaction ends."""
    if (found := _find(connection, experiments.c.id, experiment_id, lock)) is None:
        raise NotFound(f"there is no experiment {experiment_id!r}")
    return found


def load_by_code(connection: sa.Connection, code: str, *, lock: bool = False) -> Experiment:
    if (found := _find(connection, experiments.c.code, code, lock)) is None:
        raise NotFound("there is no listening test at this link; check that it is complete")
    return found


def _find(connection: sa.Connection, column: sa.Column[str], key: str, lock: bool) -> Experiment | None:
    query = sa.select(experiments).where(column == key)
    row = connection.execute(query.with_for_update() if lock else query).first() if key.isalnum() else None
    return Experiment.of(row) if row else None


def load_stimuli(connection: sa.Connection, experiment_id: str) -> list[Stimulus]:
    rows = connection.execute(sa.select(stimuli).where(stimuli.c.experiment_id == experiment_id))
    return [Stimulus(*row) for row in rows]


def load_grid(connection: sa.Connection, experiment: Experiment) -> Grid:
    query = sa.select(stimuli.c.system, stimuli.c.utterance).where(stimuli.c.experiment_id == experiment.id)
    by_system = group_by(connection.execute(query), lambda row: str(row.system))
    return Grid(
        {system: frozenset(row.utterance for row in rows) for system, rows in by_system.items()},
        experiment.reference,
    )


def ratings_of(experiment_id: str, *columns: Any) -> sa.Select[Any]:
    """Selects from the scored trials that have an answer."""
    return (
        sa.select(*columns)
        .select_from(trials.join(listeners))
        .where(
            listeners.c.experiment_id == experiment_id,
            trials.c.kind == "scored",
            trials.c.answered_at.is_not(None),
        )
    )


def has_ratings(connection: sa.Connection, experiment_id: str) -> bool:
    return connection.execute(ratings_of(experiment_id, trials.c.id).limit(1)).first() is not None
