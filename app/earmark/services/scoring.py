"""Stored scores: what is known, what is still to do, and how far it has come."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from earmark.formats.names import natural_key
from earmark.metrics import choose_metrics
from earmark.metrics.base import Options, Score
from earmark.metrics.table import NO_REFERENCE, ScoreRow, score_columns, score_row, unscored
from earmark.services.context import Context
from earmark.services.records import Experiment, load_experiment
from earmark.storage.database import upsert
from earmark.storage.schema import experiments, scores, stimuli

OPTIONS = Options()


@dataclass(frozen=True)
class Progress:
    total: int
    done: int  # an empty score with its reason is done too
    failed: int


@dataclass
class _PairState:
    reference_audio: str | None
    test_audio: str
    scores: dict[str, Score]
    failed: bool = False

    @property
    def settled(self) -> bool:
        return len(self.scores) == len(signatures())


def signatures() -> dict[str, str]:
    """By metric."""
    return {metric.name: metric.signature(OPTIONS) for metric in choose_metrics(None)}


def progress(connection: sa.Connection, experiment: Experiment) -> Progress:
    pairs = _pairs(connection, experiment).values()
    failed = sum(pair.settled and pair.failed for pair in pairs)
    return Progress(len(pairs), sum(pair.settled for pair in pairs) - failed, failed)


def score_table(connection: sa.Connection, experiment: Experiment) -> tuple[list[str], list[ScoreRow]]:
    """The columns and rows of scores.csv."""
    metrics, pairs = choose_metrics(None), _pairs(connection, experiment)
    waiting = unscored(metrics, "not scored yet")
    return score_columns(metrics), [
        score_row(*key, waiting | pairs[key].scores, metrics)
        for key in sorted(pairs, key=lambda key: [*map(natural_key, key)])
    ]


def known_scores(
    connection: sa.Connection, experiment: Experiment
) -> dict[tuple[str, str], dict[str, float]]:
    return {
        key: {name: score.value for name, score in pair.scores.items() if score.value is not None}
        for key, pair in _pairs(connection, experiment).items()
    }


def revisions(context: Context) -> dict[str, int]:
    """Of the experiments that have something to score against."""
    query = sa.select(experiments.c.id, experiments.c.revision).where(experiments.c.reference.is_not(None))
    with context.db.read() as connection:
        return {row.id: row.revision for row in connection.execute(query)}


def to_do(context: Context, experiment_id: str) -> dict[str, list[str]]:
    """The hashes of unscored files, by the hash of their reference."""
    with context.db.read() as connection:
        pairs = _pairs(connection, load_experiment(connection, experiment_id))
    waiting: dict[str, set[str]] = {}
    for pair in pairs.values():
        if pair.reference_audio and not pair.settled:
            waiting.setdefault(pair.reference_audio, set()).add(pair.test_audio)
    return {reference: sorted(tests) for reference, tests in waiting.items()}


def is_scored(context: Context, reference_audio: str, test_audio: str) -> bool:
    current = list(signatures().values())
    query = sa.select(sa.func.count()).where(
        _of_pair(reference_audio, test_audio), scores.c.signature.in_(current)
    )
    with context.db.read() as connection:
        return connection.execute(query).scalar_one() == len(current)


def save(
    context: Context,
    reference_audio: str,
    test_audio: str,
    results: Mapping[str, Score],
    *,
    failed: bool = False,
) -> None:
    """An upsert, since a job may run twice."""
    pair = {"reference_audio": reference_audio, "test_audio": test_audio, "failed": failed}
    rows = [
        pair | {"signature": signature, "value": s.value, "reason": s.reason, "details": dict(s.details)}
        for name, signature in signatures().items()
        if (s := results[name])
    ]
    with context.db.write() as connection:
        upsert(connection, scores, rows)


def save_failure(context: Context, reference_audio: str, test_audio: str, reason: str) -> None:
    if not is_scored(context, reference_audio, test_audio):
        save(context, reference_audio, test_audio, unscored(choose_metrics(None), reason), failed=True)


def retry_failed(context: Context, experiment_id: str) -> None:
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        for pair in _pairs(connection, experiment).values():
            if pair.failed and pair.reference_audio:
                connection.execute(scores.delete().where(_of_pair(pair.reference_audio, pair.test_audio)))
        connection.execute(
            experiments.update()
            .where(experiments.c.id == experiment.id)
            .values(revision=experiments.c.revision + 1)
        )


def _of_pair(reference_audio: str, test_audio: str) -> sa.ColumnElement[bool]:
    return sa.and_(scores.c.reference_audio == reference_audio, scores.c.test_audio == test_audio)


def _pairs(connection: sa.Connection, experiment: Experiment) -> dict[tuple[str, str], _PairState]:
    """Every stimulus but the reference's own, by system and utterance."""
    if experiment.reference is None:
        return {}
    test, reference = stimuli, stimuli.alias("reference")
    metric_of = {signature: name for name, signature in signatures().items()}
    same_utterance = sa.and_(
        reference.c.experiment_id == test.c.experiment_id,
        reference.c.system == experiment.reference,
        reference.c.utterance == test.c.utterance,
    )
    current = sa.and_(
        scores.c.reference_audio == reference.c.audio,
        scores.c.test_audio == test.c.audio,
        scores.c.signature.in_(list(metric_of)),
    )
    query = (
        sa.select(test.c.system, test.c.utterance, test.c.audio, reference.c.audio.label("against"), scores)
        .select_from(test.outerjoin(reference, same_utterance).outerjoin(scores, current))
        .where(test.c.experiment_id == experiment.id, test.c.system != experiment.reference)
    )
    pairs: dict[tuple[str, str], _PairState] = {}
    for row in connection.execute(query):
        pair = pairs.setdefault((row.system, row.utterance), _PairState(row.against, row.audio, {}))
        if row.against is None:
            pair.scores = unscored(choose_metrics(None), NO_REFERENCE)
        elif row.signature:
            pair.scores[metric_of[row.signature]] = Score(row.value, row.reason, row.details)
            pair.failed |= row.failed
    return pairs
