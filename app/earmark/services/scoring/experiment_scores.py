"""An experiment's scores: what is known, what is still to do, and how far it has come."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from earmark.formats.names import natural_key
from earmark.metrics import Score, choose_metrics
from earmark.metrics.options import Options
from earmark.metrics.table import NO_REFERENCE, NOT_SCORED_YET, ScoreRow, score_columns, score_row, unscored
from earmark.services.core.context import Context
from earmark.services.core.hiding import SHOWN
from earmark.services.core.records import Experiment, load_experiment, rescore_soon
from earmark.services.scoring.inversion_models import ready_digest
from earmark.services.scoring.jobs import Side, StoredPair, imported_prefix, recipes
from earmark.storage.schema import annotations, experiments, scores, stimuli


@dataclass(frozen=True)
class Progress:
    total: int
    done: int  # a score that is undefined, with its reason, is done too
    failed: int  # pairs on which a metric threw or crashed


@dataclass(frozen=True)
class _Setup:
    options: Options
    model: str  # the digest of the inversion model, if there is one


@dataclass
class _PairState:
    pair: StoredPair | None  # None: it has no reference
    waiting: dict[str, str]  # the metrics still to compute, by recipe
    scores: dict[str, Score] = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return any(score.failed for score in self.scores.values())


def progress(connection: sa.Connection, experiment: Experiment) -> Progress:
    """Counted by the database, as the dashboard asks every two seconds."""
    if experiment.reference is None:
        return Progress(0, 0, 0)
    test, reference = stimuli.alias("test"), stimuli.alias("reference")
    same_utterance = (reference.c.experiment_id == experiment.id, reference.c.utterance == test.c.utterance)
    pairs = test.outerjoin(reference, sa.and_(*same_utterance, reference.c.system == experiment.reference))

    def digest(clip: sa.FromClause, kind: str) -> sa.ColumnElement[str]:
        own = (annotations.c[key.name] == clip.c[key.name] for key in stimuli.primary_key)
        found = sa.select(annotations.c.digest).where(*own, annotations.c.kind == kind).correlate(clip)
        return sa.func.coalesce(found.scalar_subquery(), "")

    def failure(recipe: sa.ColumnElement[str] | str) -> sa.ScalarSelect[int]:
        """1 if it failed, 0 if not, and null without a score."""
        own = (scores.c.reference_audio == reference.c.audio, scores.c.test_audio == test.c.audio)
        found = sa.select(sa.cast(scores.c.failed, sa.Integer)).where(*own, scores.c.key == recipe)
        return found.correlate(test, reference).scalar_subquery()

    wanted = recipes(
        _setup(connection, experiment).options,
        digest(reference, "contour"),
        digest(test, "contour"),
        digest(reference, "labels"),
        digest(reference, "ema"),
    )
    prefix = imported_prefix(experiment.id)
    failures = sum(sa.func.coalesce(failure(prefix + own), failure(own)) for own in wanted.values())
    # A clip without a reference has nothing to wait for.
    outcome = sa.case((reference.c.audio.is_(None), 0), (test.c.measured & reference.c.measured, failures))
    others = (test.c.experiment_id == experiment.id, test.c.system != experiment.reference)
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL jit = off")  # or it compiles all these look-ups on every call
    outcomes = connection.scalars(sa.select(outcome).select_from(pairs).where(*others)).all()
    return Progress(len(outcomes), outcomes.count(0), sum(map(bool, outcomes)))


def score_table(connection: sa.Connection, experiment: Experiment) -> tuple[list[str], list[ScoreRow]]:
    """The columns and rows of scores.csv."""
    setup = _setup(connection, experiment)
    options, states = setup.options, _states(connection, experiment, setup)
    metrics = choose_metrics(None, options)
    columns, waiting = score_columns(metrics, sweep=options.sweep), unscored(metrics, NOT_SCORED_YET)
    return columns, [
        score_row(*key, waiting | states[key].scores, columns)
        for key in sorted(states, key=lambda key: [*map(natural_key, key)])
    ]


def revisions(context: Context) -> dict[str, int]:
    """Of the experiments that have something to score against."""
    query = sa.select(experiments.c.id, experiments.c.revision).where(
        experiments.c.reference.is_not(None), SHOWN
    )
    with context.db.read() as connection:
        return {row.id: row.revision for row in connection.execute(query)}


def to_do(context: Context, experiment_id: str) -> list[list[StoredPair]]:
    """The unscored pairs, grouped by their reference."""
    with context.db.read() as connection:
        states = _states(connection, load_experiment(connection, experiment_id), with_details=False).values()
    by_reference = defaultdict(set)
    for state in states:
        if state.pair and state.waiting:
            by_reference[state.pair.reference].add(state.pair)
    return [sorted(pairs, key=lambda pair: pair.test) for pairs in by_reference.values()]


def retry_failed(context: Context, experiment_id: str) -> None:
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        for state in _states(connection, experiment, with_details=False).values():
            if state.failed and state.pair:
                rows = state.pair.rows() | state.pair.rows(imported_prefix(experiment.id))
                connection.execute(scores.delete().where(rows, scores.c.failed))
        rescore_soon(connection, experiment.id)


def stored_pairs(
    connection: sa.Connection, experiment: Experiment
) -> dict[tuple[str, str], StoredPair | None]:
    """Every stimulus but the reference's own, by system and utterance; None if the reference lacks it."""
    return _stored_pairs(connection, experiment, _setup(connection, experiment))


def _stored_pairs(
    connection: sa.Connection, experiment: Experiment, setup: _Setup
) -> dict[tuple[str, str], StoredPair | None]:
    if experiment.reference is None:
        return {}
    attached: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    about = sa.select(*annotations.c["system", "utterance", "kind", "digest"])
    for row in connection.execute(about.where(annotations.c.experiment_id == experiment.id)):
        if row.kind == "contour" or row.system == experiment.reference:
            attached[row.system, row.utterance][row.kind] = row.digest
    clips = sa.select(*stimuli.c["system", "utterance", "audio"]).where(
        stimuli.c.experiment_id == experiment.id
    )
    sides = {(s, u): Side(audio, **attached[s, u]) for s, u, audio in connection.execute(clips)}
    return {
        (system, utterance): StoredPair(replace(against, model=setup.model), side, setup.options)
        if against
        else None
        for (system, utterance), side in sides.items()
        for against in [sides.get((experiment.reference, utterance))]
        if system != experiment.reference
    }


def _setup(connection: sa.Connection, experiment: Experiment) -> _Setup:
    own = (annotations.c.experiment_id == experiment.id, annotations.c.system == experiment.reference)
    kinds = set(connection.scalars(sa.select(annotations.c.kind).where(*own).distinct()))
    settings = experiment.scoring
    model = ready_digest(connection, settings.inversion) if settings.inversion else ""
    options = settings.options(labelled="labels" in kinds, model_digest=model, measured="ema" in kinds)
    return _Setup(options, model)


def _states(
    connection: sa.Connection,
    experiment: Experiment,
    setup: _Setup | None = None,
    *,
    with_details: bool = True,
) -> dict[tuple[str, str], _PairState]:
    setup = setup or _setup(connection, experiment)
    without_reference = unscored(choose_metrics(None, setup.options), NO_REFERENCE)
    states = {
        key: _PairState(pair, {recipe: name for name, recipe in pair.recipes().items()})
        if pair
        else _PairState(None, {}, without_reference)
        for key, pair in _stored_pairs(connection, experiment, setup).items()
    }
    test, reference = stimuli, stimuli.alias("reference")
    wanted = [column for column in scores.c if with_details or column is not scores.c.details]
    query = sa.select(test.c.system, test.c.utterance, *wanted).where(
        test.c.experiment_id == experiment.id,
        reference.c.experiment_id == experiment.id,
        reference.c.system == experiment.reference,
        reference.c.utterance == test.c.utterance,
        scores.c.reference_audio == reference.c.audio,
        scores.c.test_audio == test.c.audio,
        test.c.measured & reference.c.measured,  # until then, the scores may be of a part of the clip
    )
    prefix = imported_prefix(experiment.id)
    for row in connection.execute(query.order_by(~scores.c.key.startswith(prefix))):  # its own first
        if (state := states.get((row.system, row.utterance))) and (
            name := state.waiting.pop(row.key.removeprefix(prefix), None)
        ):
            details = row.details if with_details else {}
            state.scores[name] = Score(row.value, row.reason, details, row.signature, row.failed)
    return states
