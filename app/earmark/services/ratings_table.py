"""ratings.csv: the answers, and all that `analyze` needs to give the service's own report from them."""

from typing import Any

import sqlalchemy as sa

from earmark.methods import quality
from earmark.methods.scales import Asked
from earmark.methods.trials import Trial
from earmark.services import screening
from earmark.services.panel import listener_name
from earmark.services.pool import load_items
from earmark.services.records import Experiment, ratings_of, unpack_clips
from earmark.storage.schema import listeners, timestamp, trials

_RECORDED = [
    "group",
    "reference_system",
    "position",
    "seconds",
    "plays",
    "comment",
    "answered_at",
    "finished",
    "simulated",
    "screened_out",
]


def ratings_table(
    connection: sa.Connection, experiment: Experiment
) -> tuple[list[str], list[dict[str, object]]]:
    method, design = experiment.method, experiment.design
    items, faults = load_items(connection, experiment.id), screening.faults(connection, experiment)
    questions = [_about(experiment, asked) for asked in method.asked(design)]
    query = ratings_of(experiment.id, trials, *listeners.c["number", "remaining", "simulated"])
    rows = [
        method.record(trial, row.rating, design)
        | questions[row.part]
        | _recorded(row, trial, experiment)
        | {"screened_out": "; ".join(faults.get(row.listener_id, ()))}
        for row in connection.execute(query.order_by(listeners.c.number, trials.c.position, trials.c.part))
        for trial in [Trial(items[row.item_id], row.side, unpack_clips(row.clips))]
    ]
    return [
        "listener",
        *method.rating_columns,
        "rating",
        *method.extra_columns,
        *_RECORDED,
        *questions[0],
    ], rows


def _about(experiment: Experiment, asked: Asked) -> dict[str, object]:
    labelled = (choice for choice in asked.choices if choice.label)
    labels = (c.label if isinstance(c.value, str) else f"{c.value} = {c.label}" for c in labelled)
    return {
        "question_name": asked.name,
        "test_method": experiment.method.name,
        "test_question": asked.text,
        "test_labels": ", ".join(labels),
        "test_scale": asked.ends and f"from {asked.ends[0]} to {asked.ends[1]}",
        "test_screening": quality.rule(experiment.design),
    }


def _recorded(row: sa.Row[Any], trial: Trial, experiment: Experiment) -> dict[str, object]:
    groups = {
        experiment.design.groups.get(system)
        for system in trial.item.systems
        if system != experiment.reference
    }
    return {
        "listener": listener_name(row.number, simulated=row.simulated),
        "group": groups.pop() if len(groups) == 1 else None,
        "reference_system": experiment.reference,
        "position": row.position,
        "seconds": row.seconds,
        "plays": " ".join(map(str, row.plays or ())),
        "comment": row.comment,
        "answered_at": timestamp(row.answered_at),
        "finished": not row.remaining,
        "simulated": row.simulated,
    }
