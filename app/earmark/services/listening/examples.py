"""The examples of a test's introduction. They are chosen when it opens, and are the same for everyone."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from earmark.methods.grouping import group_by
from earmark.methods.running.trials import Example
from earmark.services.core.records import (
    Experiment,
    Stimulus,
    grid_of,
    load_stimuli,
    pack_clips,
    set_experiment,
)
from earmark.storage.schema import listeners, trials


def choose(experiment: Experiment, clips: Sequence[Stimulus]) -> list[Example]:
    """For stimuli that make a test."""
    melodies = {clip.key: clip.melody for clip in clips}
    return experiment.method.examples(grid_of(clips, experiment.reference), experiment.design, melodies)


def choose_packed(experiment: Experiment, clips: Sequence[Stimulus]) -> list[dict[str, Any]]:
    """As they are stored."""
    return [
        {"utterance": own.utterance, "clips": pack_clips(own.clips), "rating": own.score}
        for own in choose(experiment, clips)
    ]


def settle(connection: sa.Connection, experiment: Experiment) -> None:
    """If listeners have answered already, as under 0.1.0, the examples that most of them heard stay."""
    if sets := heard(connection, experiment.id):
        packed = json.loads(sets.most_common(1)[0][0])
    else:
        packed = choose_packed(experiment, load_stimuli(connection, experiment.id))
    set_experiment(connection, experiment.id, examples=packed)
    not_begun = sa.select(listeners.c.id).where(
        listeners.c.experiment_id == experiment.id, listeners.c.reached == 0
    )
    theirs = trials.update().where(trials.c.listener_id.in_(not_begun), trials.c.kind == "example")
    for position, example in enumerate(packed, 1):
        connection.execute(theirs.where(trials.c.position == position).values(example))


def heard(connection: sa.Connection, experiment_id: str) -> Counter[str]:
    """Each set of examples as JSON, with how many of those who have begun heard it. The latest come first."""
    rows: Sequence[Any] = connection.execute(
        sa.select(*trials.c["listener_id", "utterance", "clips", "rating"])
        .join(listeners)
        .where(
            listeners.c.experiment_id == experiment_id, listeners.c.reached > 0, trials.c.kind == "example"
        )
        .order_by(listeners.c.number.desc(), trials.c.position)
    ).all()
    return Counter(
        json.dumps([{"utterance": row.utterance, "clips": row.clips, "rating": row.rating} for row in own])
        for own in group_by(rows, lambda row: row.listener_id).values()
    )
