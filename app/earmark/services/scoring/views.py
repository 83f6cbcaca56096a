"""What the experimenter sees of the scores: an overview, and any one stimulus against its reference."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from earmark.errors import NotFound
from earmark.methods.grouping import group_by
from earmark.metrics import Metric, all_metrics
from earmark.metrics.signatures import signatures_in
from earmark.metrics.summary import Mean, mean_score
from earmark.metrics.table import NO_REFERENCE, ScoreRow
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, load_experiment
from earmark.services.scoring import annotations, experiment_scores
from earmark.services.scoring.jobs import load_source
from earmark.services.scoring.single_pair import PairScorer

if TYPE_CHECKING:
    from earmark.report.plots.pictures import Subject

_NO_SUCH_PAIR = "there is no such stimulus, or no reference to compare it with"


@dataclass(frozen=True)
class Overview:
    experiment: Experiment
    progress: experiment_scores.Progress
    metrics: list[Metric]
    rows: dict[str, list[ScoreRow]]  # by system
    annotations: dict[tuple[str, str], int]  # by kind and system

    def mean(self, system: str, metric: Metric) -> Mean:
        return mean_score(self.rows[system], metric.name)


@dataclass(frozen=True)
class PairView:
    experiment: Experiment
    metrics: list[Metric]
    row: ScoreRow
    signatures: dict[str, str]
    has_reference: bool
    systems: list[str]  # that have this utterance
    previous: str | None  # utterance
    next: str | None


def overview(context: Context, experiment_id: str) -> Overview:
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        columns, rows = experiment_scores.score_table(connection, experiment)
        return Overview(
            experiment,
            experiment_scores.progress(connection, experiment),
            [all_metrics()[column] for column in columns if column in all_metrics()],
            dict(group_by(rows, lambda row: str(row["system"]))),
            annotations.counts(connection, experiment.id),
        )


def comparison(context: Context, experiment_id: str, system: str, utterance: str) -> PairView:
    known = overview(context, experiment_id)
    utterances = [str(row["utterance"]) for row in known.rows.get(system, ())]
    if utterance not in utterances:
        raise NotFound(_NO_SUCH_PAIR)
    at = utterances.index(utterance)
    row, around = known.rows[system][at], [None, *utterances, None]
    return PairView(
        known.experiment,
        known.metrics,
        row,
        signatures_in(str(row["signature"])),
        row["note"] != NO_REFERENCE,
        [name for name, rows in known.rows.items() if any(other["utterance"] == utterance for other in rows)],
        around[at],
        around[at + 2],
    )


def plot(
    context: Context, scorer: PairScorer, experiment_id: str, system: str, utterance: str, subject: "Subject"
) -> bytes:
    with context.db.read() as connection:
        pair = experiment_scores.stored_pairs(connection, load_experiment(connection, experiment_id)).get(
            (system, utterance)
        )
    if pair is None:
        raise NotFound(_NO_SUCH_PAIR)
    reference = load_source(context, pair.reference, "the stored reference")
    return scorer.plot(reference, load_source(context, pair.test, "the stored clip"), pair.options, subject)
