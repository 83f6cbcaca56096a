"""The examples of a test's introduction. They are chosen when it opens, and are the same for everyone."""

import json
from collections import Counter
from typing import Any

import sqlalchemy as sa

from earmark.methods.grouping import group_by
from earmark.methods.running.trials import Example
from earmark.services.core.queries import set_experiment
from earmark.services.core.records import Setup, pack_clips
from earmark.services.listening.queries import pool as queries


def choose(setup: Setup) -> list[Example]:
    """For stimuli that make a test."""
    melodies = {clip.key: clip.melody for clip in setup.stimuli}
    return setup.experiment.method.examples(setup.grid, setup.experiment.design, melodies)


def choose_packed(setup: Setup) -> list[dict[str, Any]]:
    """As they are stored."""
    return [
        {"utterance": example.utterance, "clips": pack_clips(example.clips), "rating": example.score}
        for example in choose(setup)
    ]


def settle(connection: sa.Connection, setup: Setup) -> None:
    """For a test opened by 0.1.0, which drew examples for each listener. Those that most heard are kept."""
    sets = heard(connection, setup.experiment.id)
    packed = json.loads(sets.most_common(1)[0][0]) if sets else choose_packed(setup)
    set_experiment(connection, setup.experiment.id, examples=packed)
    queries.replace_unheard_examples(connection, setup.experiment.id, packed)


def heard(connection: sa.Connection, experiment_id: str) -> Counter[str]:
    """Each set of examples as JSON, with how many of those who have begun heard it. The latest come first."""
    by_listener = group_by(queries.heard_examples(connection, experiment_id), lambda row: row.listener_id)
    return Counter(
        json.dumps([{"utterance": row.utterance, "clips": row.clips, "rating": row.rating} for row in rows])
        for rows in by_listener.values()
    )
