"""An experiment and its stimuli, as the other services load them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from earmark.dsp.loudness import Levels
from earmark.errors import NotFound
from earmark.methods import find_method
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.methods.running.design import Design
from earmark.methods.running.trials import Clip, Example, Grid
from earmark.services.core.score_settings import ScoreSettings
from earmark.storage.schema import experiments, listeners, scores, stimuli, trials

_REVISION = sa.select(experiments.c.id, experiments.c.revision)


@dataclass(frozen=True)
class Playback:
    """What all of an experiment's clips are brought to, so that none can be told by its format."""

    rate: int
    channels: int
    tones_gain: float  # the headphone check is turned down with the clips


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
    examples: list[Example] | None  # None until it opens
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
            None if row.examples is None else [*map(_example, row.examples)],
            ScoreSettings.model_validate(row.scoring),
            row.demo,
            row.created_at,
        )


@dataclass(frozen=True)
class Measures(Levels):
    """What follows from a clip's audio alone."""

    rate: int
    channels: int
    seconds: float
    melody: list[int]  # see dsp.melody; empty without a voice
    fault: str | None  # why only a part of it can be read


@dataclass(frozen=True)
class Stimulus(Measures):
    experiment_id: str
    system: str
    utterance: str
    filename: str
    audio: str
    measured: bool = True  # False: by 0.1.0 only, which may have read a part of it
    gain: float = 1
    cut_seconds: float | None = None  # how much of it listeners heard
    cut_until: datetime | None = None  # until then

    @property
    def key(self) -> tuple[str, str]:
        return self.system, self.utterance


def set_experiment(connection: sa.Connection, experiment_id: str, **values: Any) -> None:
    own = experiments.update().where(experiments.c.id == experiment_id)
    connection.execute(own.values(revision=experiments.c.revision + 1, **values))


def rescore_soon(connection: sa.Connection, experiment_id: str) -> None:
    """Makes the workers look for unscored pairs again: they do so for each new revision."""
    set_experiment(connection, experiment_id)


def forget_scores(connection: sa.Connection, audio: str) -> None:
    """For a stored file that now decodes to other samples: the workers score it again wherever it is used."""
    connection.execute(
        scores.delete().where(sa.or_(scores.c.reference_audio == audio, scores.c.test_audio == audio))
    )
    holders = sa.select(stimuli.c.experiment_id).where(stimuli.c.audio == audio).distinct()
    for experiment_id in sorted(connection.scalars(holders)):
        rescore_soon(connection, experiment_id)


def load_experiment(connection: sa.Connection, experiment_id: str, *, lock: bool = False) -> Experiment:
    """`lock` keeps other writers of this experiment waiting until the transaction ends."""
    return Experiment.of(_by_id(connection, sa.select(experiments), experiment_id, lock))


def find_by_id(connection: sa.Connection, experiment_id: str, *, lock: bool = False) -> tuple[str, int]:
    """The id and the revision."""
    row = _by_id(connection, _REVISION, experiment_id, lock)
    return row.id, row.revision


def find_by_code(connection: sa.Connection, code: str, *, lock: bool = False) -> tuple[str, int]:
    """The id and the revision."""
    if (row := _find(connection, _REVISION, experiments.c.code, code, lock)) is None:
        raise NotFound("there is no listening test at this link; check that it is complete")
    return row.id, row.revision


def _by_id(connection: sa.Connection, query: sa.Select[Any], experiment_id: str, lock: bool) -> sa.Row[Any]:
    if (row := _find(connection, query, experiments.c.id, experiment_id, lock)) is None:
        raise NotFound(f"there is no experiment {experiment_id!r}")
    return row


def _find(
    connection: sa.Connection, query: sa.Select[Any], column: sa.Column[str], key: str, lock: bool
) -> sa.Row[Any] | None:
    query = query.where(column == key)
    return connection.execute(query.with_for_update() if lock else query).first() if key.isalnum() else None


def load_stimuli(connection: sa.Connection, experiment_id: str) -> list[Stimulus]:
    rows = connection.execute(sa.select(stimuli).where(stimuli.c.experiment_id == experiment_id))
    return [Stimulus(**row) for row in rows.mappings()]


def load_grid(connection: sa.Connection, experiment: Experiment) -> Grid:
    return grid_of(load_stimuli(connection, experiment.id), experiment.reference)


def grid_of(clips: Iterable[Stimulus], reference: str | None) -> Grid:
    by_system = group_by(clips, lambda clip: clip.system)
    utterances = {system: frozenset(clip.utterance for clip in own) for system, own in by_system.items()}
    return Grid(
        utterances, reference, min((clip.rate for clip in by_system.get(reference or "", ())), default=0)
    )


def pack_clips(clips: Sequence[Clip]) -> list[dict[str, Any]]:
    """Defaults are left out: there is one list for every trial of every listener."""
    return [{"system": "", **{name: value for name, value in vars(clip).items() if value}} for clip in clips]


def unpack_clips(packed: Sequence[dict[str, Any]]) -> list[Clip]:
    return [Clip(**clip) for clip in packed]


def _example(cells: dict[str, Any]) -> Example:
    return Example(cells["utterance"], unpack_clips(cells["clips"]), cells["rating"])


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
    """Or any other answer that is kept: all but the practice."""
    own = (listeners.c.experiment_id == experiment_id, listeners.c.reached > 0)
    kept = (trials.c.kind != "practice", trials.c.answered_at.is_not(None))
    return (
        connection.execute(sa.select(trials.c.id).join(listeners).where(*own, *kept).limit(1)).first()
        is not None
    )
