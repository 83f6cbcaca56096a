"""ratings.csv: the answers, and all that `analyze` needs to give the service's own report from them."""

import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from earmark.messages import Translator
from earmark.methods.running import quality
from earmark.methods.running.scales import Asked
from earmark.methods.running.trials import Trial
from earmark.report.ingest.stated import scale_in_words
from earmark.services.core.records import Experiment, ratings_of, unpack_clips
from earmark.services.listening import screening
from earmark.services.listening.pool import load_items
from earmark.services.results.listener_review import listener_name
from earmark.storage.schema import listeners, timestamp, trials

_CONTROLS, _LONE_RETURN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]"), re.compile(r"\r(?!\n)")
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
) -> tuple[list[str], Iterator[dict[str, object]]]:
    """The rows are read as they are taken, so take them before the connection is closed."""
    method, design = experiment.method, experiment.design
    items, faults = load_items(connection, experiment.id), screening.faults(connection, experiment)
    query = ratings_of(experiment.id, trials, *listeners.c["number", "remaining", "simulated"])
    in_order = query.order_by(listeners.c.number, trials.c.position, trials.c.part)
    stopped = len(
        faults.keys() - set(connection.scalars(ratings_of(experiment.id, listeners.c.id).distinct()))
    )
    answers = connection.execute(in_order.execution_options(yield_per=2000))
    questions = [
        {"question_name": asked.name, "question_number": number}
        | _about(experiment, asked)
        | {"test_stopped": stopped}
        for number, asked in enumerate(method.asked(design), 1)
    ]
    rows = (
        _readable(
            method.record(trial, row.rating, design) | questions[row.part] | _recorded(row, trial, experiment)
        )
        | {"screened_out": "; ".join(faults.get(row.listener_id, ()))}
        for row in answers
        for trial in [Trial(items[row.item_id], row.side, unpack_clips(row.clips))]
    )
    return [
        "listener",
        *method.rating_columns,
        "rating",
        *method.extra_columns,
        *_RECORDED,
        *questions[0],
    ], rows


def _readable(cells: dict[str, object]) -> dict[str, object]:
    """Control characters make a file pass for binary, and Python's csv leaves a lone \\r unquoted."""
    return cells | {
        column: _CONTROLS.sub("\ufffd", _LONE_RETURN.sub("\n", cell))
        for column, cell in cells.items()
        if isinstance(cell, str) and not cell.isprintable()
    }


def _about(experiment: Experiment, asked: Asked) -> dict[str, object]:
    """In the words that listeners read."""
    say = Translator(experiment.design.language, experiment.design.messages)
    labelled = ((choice.value, say(choice.label)) for choice in asked.choices if choice.label)
    labels = (label if isinstance(value, str) else f"{value} = {label}" for value, label in labelled)
    return {
        "test_method": experiment.method.name,
        "test_question": say(asked.text),
        "test_labels": ", ".join(labels),
        "test_scale": asked.ends
        and scale_in_words(*asked.ends, float(asked.values[1]) - float(asked.values[0])),
        "test_screening": quality.rule(experiment.design),
        **{f"test_{option}": value for option, value in experiment.design.analysis_options().items()},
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
