"""What the experimenter sees of the scores: an overview, and any one stimulus against its reference."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from earmark.errors import NotFound
from earmark.methods.grouping import group_by
from earmark.metrics import Metric, all_metrics
from earmark.metrics.registry import possible_metrics, scores_reference
from earmark.metrics.summary import decimals_for, mean_score
from earmark.metrics.table import ScoreRow, signatures_in
from earmark.pretrained import DEFAULT_MODELS
from earmark.services.core.context import Context
from earmark.services.core.queries import load_home
from earmark.services.core.records import Experiment
from earmark.services.core.score_settings import ScoreSettings, allowed_models
from earmark.services.scoring import outside_scores, queries
from earmark.services.scoring.experiment_scores import Plan, plan, score_table, with_scores
from earmark.services.scoring.jobs import load_source
from earmark.services.scoring.progress import Progress, progress
from earmark.services.scoring.single_pair import PairScorer
from earmark.services.scoring.tasks import Task

if TYPE_CHECKING:
    from earmark.report.plots.pictures import Subject


@dataclass(frozen=True)
class Overview:
    experiment: Experiment
    progress: Progress
    plan: Plan
    rows: dict[str, list[ScoreRow]]  # by system, with the reference last
    decimals: dict[str, int]  # by metric
    annotations: Counter[str]  # by kind
    allowed_models: list[str]

    def models_for(self, setting: str) -> list[str]:
        """The chosen one, and the allowed ones that are not known to be of another kind."""
        default = ScoreSettings.model_fields[setting].default
        allowed = [name for name in self.allowed_models if name == default or name not in DEFAULT_MODELS]
        return list(dict.fromkeys([getattr(self.experiment.scoring, setting), *allowed]))

    @property
    def outside_columns(self) -> dict[str, int]:
        return outside_scores.columns_of(self.plan.outside)

    @property
    def choices(self) -> list[Metric]:
        """The metrics that its inputs allow."""
        return possible_metrics(all_metrics(), self.plan.options, inputs=self.plan.inputs)

    def metrics_of(self, system: str) -> list[Metric]:
        is_reference = system == self.experiment.reference
        return [m for m in self.plan.metrics if not is_reference or scores_reference([m], self.plan.inputs)]

    def mean(self, system: str, metric: Metric) -> str:
        return mean_score(self.rows[system], metric.name).text(self.decimals[metric.name])


@dataclass(frozen=True)
class ClipView:
    experiment: Experiment
    metrics: list[Metric]
    row: ScoreRow
    decimals: dict[str, int]  # by metric
    signatures: dict[str, str]
    task: Task
    systems: list[str]  # that have this utterance
    previous: str | None  # utterance
    next: str | None


def overview(context: Context, experiment_id: str) -> Overview:
    with context.db.read() as connection:
        experiment = load_home(connection, experiment_id)
        planned = with_scores(connection, experiment)
        rows = score_table(connection, experiment, replace(planned, outside={}))[1]
        rows.sort(key=lambda row: row["system"] == experiment.reference)
        return Overview(
            experiment,
            progress(connection, experiment),
            planned,
            dict(group_by(rows, lambda row: str(row["system"]))),
            {metric.name: decimals_for(rows, metric.name) for metric in planned.metrics},
            Counter(row.kind for row in queries.annotation_digests(connection, experiment.id)),
            allowed_models(context.settings),
        )


def clip_view(context: Context, experiment_id: str, system: str, utterance: str) -> ClipView:
    known = overview(context, experiment_id)
    task = _task(known.plan, system, utterance)
    utterances = [str(row["utterance"]) for row in known.rows[system]]
    at = utterances.index(utterance)
    row, around = known.rows[system][at], [None, *utterances, None]
    return ClipView(
        known.experiment,
        known.metrics_of(system),
        row,
        known.decimals,
        signatures_in(str(row["signature"])),
        task,
        [name for name, rows in known.rows.items() if any(other["utterance"] == utterance for other in rows)],
        around[at],
        around[at + 2],
    )


def plot(
    context: Context, scorer: PairScorer, experiment_id: str, system: str, utterance: str, subject: "Subject"
) -> bytes:
    with context.db.read() as connection:
        task = _task(plan(connection, load_home(connection, experiment_id)), system, utterance)
    if task.reference is None:
        raise NotFound("there is no reference to compare this stimulus with")
    reference = load_source(context, task.reference, "the stored reference")
    return scorer.plot(reference, load_source(context, task.test, "the stored clip"), task.options, subject)


def _task(planned: Plan, system: str, utterance: str) -> Task:
    for clip in planned.clips:
        if (clip.system, clip.utterance) == (system, utterance):
            return clip.task
    raise NotFound("there is no such stimulus, or it is not scored")
