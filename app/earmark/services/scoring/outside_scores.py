"""Scores that another tool computed. Each stimulus keeps its own, so they go when its audio does."""

import json
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import sqlalchemy as sa

from earmark.formats.metadata import LIST, NEVER_METRICS
from earmark.formats.names import in_order
from earmark.formats.ratings.vocabulary import TIERS, is_bookkeeping, squashed
from earmark.formats.tables.table import column_name
from earmark.metrics import all_metrics
from earmark.metrics.table import reserved_columns
from earmark.report.ingest.metric_facts import OUTSIDE_PREFIX
from earmark.report.ingest.scores import SWEEP
from earmark.services.core.records import Key
from earmark.services.scoring import queries

MAX_COLUMNS, MAX_NAME_LENGTH = 100, 100
OutsideScores = Mapping[Key, Mapping[str, float]]


@lru_cache(maxsize=1024)
def own_name(heading: str) -> str:
    """One that a reader of scores.csv takes neither for Earmark's metric nor for another of its columns.

    >>> own_name("UTMOS"), own_name("WER"), own_name("outside_wer")
    ('UTMOS', 'outside_wer', 'outside_wer')
    """
    name = column_name(heading)
    is_taken = name in {*all_metrics(), *reserved_columns(), *NEVER_METRICS, LIST} or SWEEP.fullmatch(name)
    has_a_role = is_bookkeeping(heading) or any(squashed(name) in tier for tier in TIERS["file"])
    return OUTSIDE_PREFIX + name if is_taken or has_a_role else heading


def load(connection: sa.Connection, experiment_id: str) -> OutsideScores:
    """Names are checked again, since a metric that was installed later may have taken one."""
    return {
        (system, utterance): {own_name(name): float(value) for name, value in values.items()}
        for system, utterance, values in queries.outside_scores(connection, experiment_id)
    }


def store(connection: sa.Connection, experiment_id: str, scores: OutsideScores) -> None:
    """In place of all that it has."""
    kind = queries.OUTSIDE_SCORES
    rows = [
        queries.annotation_row(experiment_id, stimulus, kind, json.dumps(values, sort_keys=True))
        for stimulus, values in scores.items()
        if values
    ]
    queries.delete_annotations(connection, experiment_id, kind)
    if rows:
        queries.save_annotations(connection, rows)


def columns_of(scores: OutsideScores) -> dict[str, int]:
    """In order, each with its number of scores."""
    counts = Counter(name for values in scores.values() for name in values)
    return {name: counts[name] for name in in_order(counts)}
