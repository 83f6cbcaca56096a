"""An experiment's scores: which it wants, which are known, and the table of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from earmark.formats.metadata import MetadataColumns
from earmark.formats.names import natural_key
from earmark.metrics import Metric, Score, all_metrics
from earmark.metrics.options import Options
from earmark.metrics.registry import possible_metrics, scores_reference
from earmark.metrics.table import (
    IS_REFERENCE,
    NOT_SCORED_YET,
    ScoreRow,
    reserved_columns,
    score_columns,
    score_row,
    unscored,
    without_inputs,
)
from earmark.services.core.queries import load_systems, load_utterances
from earmark.services.core.records import Experiment
from earmark.services.scoring import outside_scores, queries
from earmark.services.scoring.inversion_models import ready_digest
from earmark.services.scoring.tasks import Side, Task, Text
from earmark.storage.score_rows import imported_prefix, text_digest

_ROWS_A_BATCH = 1000
_NOT_UPLOADED = "no score was uploaded"


@dataclass
class Clip:
    system: str
    utterance: str
    task: Task
    is_measured: bool  # until it is, its stored scores may be of only a part of the audio
    stored: dict[str, sa.Row[Any]] = field(default_factory=dict)  # by metric

    @property
    def waiting(self) -> tuple[str, ...]:
        return tuple(name for name in self.task.keys if name not in self.stored)

    @property
    def has_failed(self) -> bool:
        return any(row.failed for row in self.stored.values())


@dataclass(frozen=True)
class Plan:
    """What an experiment wants scored."""

    options: Options
    inputs: set[str]  # those that any of its clips has
    metrics: list[Metric]
    clips: list[Clip]
    outside: outside_scores.OutsideScores = field(default_factory=dict)  # other tools' scores


def plan(connection: sa.Connection, experiment: Experiment) -> Plan:
    """The clips come without their scores."""
    reference, settings = experiment.reference, experiment.scoring
    attached: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for system, utterance, kind, digest in queries.annotation_digests(connection, experiment.id):
        if kind == "contour" or system == reference:
            attached[system, utterance][kind] = digest
    kinds = {kind for digests in attached.values() for kind in digests}
    model = ready_digest(connection, settings.inversion) if settings.inversion else ""
    options = settings.options(labelled="labels" in kinds, model_digest=model, measured="ema" in kinds)

    rows = queries.clips(connection, experiment.id)
    with_audio = {row.utterance for row in rows}
    references = {
        utterance: Side(audio, **attached[system, utterance], model=model)
        for system, utterance, audio, _ in rows
        if system == reference
    }
    unmeasured_references = {row.utterance for row in rows if row.system == reference and not row.measured}
    prompts = {name: Side(audio) for name, audio in queries.prompt_audio(connection, experiment.id).items()}
    utterances = load_utterances(connection, experiment.id)
    texts = {name: Text(experiment.id, name, text_digest(u.text)) for name, u in utterances.items() if u.text}
    inputs = {name for name, known in (("prompt", prompts), ("text", texts)) if known.keys() & with_audio}
    if reference is not None:
        inputs.add("reference")

    metrics = possible_metrics(settings.metrics, options, inputs=inputs)
    names, with_reference_rows = tuple(m.name for m in metrics), scores_reference(metrics, inputs)
    clips = []
    for system, utterance, audio, measured in rows if metrics else ():
        if system != reference:
            sides = Side(audio, **attached.get((system, utterance), {})), references.get(utterance)
        elif with_reference_rows:
            sides = references[utterance], None
        else:
            continue
        language = utterances[utterance].language if utterance in utterances else None
        prompt, text = prompts.get(utterance), texts.get(utterance)
        task = Task(*sides, options, names, prompt, text, language or settings.language)
        clips.append(Clip(system, utterance, task, measured and utterance not in unmeasured_references))
    return Plan(options, inputs, metrics, clips)


def with_scores(connection: sa.Connection, experiment: Experiment, *, whole: bool = True) -> Plan:
    """Unless `whole`, a stored score says only whether it failed, and outside scores are left out."""
    planned, prefix = plan(connection, experiment), imported_prefix(experiment.id)
    stored = {}
    for row in queries.scores_of_clips(connection, experiment.id, experiment.reference, whole=whole):
        reference_audio, test_audio, key = row[:3]
        if key.startswith(prefix):  # an imported score wins over one that was computed here
            stored[reference_audio, test_audio, key.removeprefix(prefix)] = row
        else:
            stored.setdefault((reference_audio, test_audio, key), row)
    for clip in planned.clips if stored else ():
        if clip.is_measured:
            clip.stored = {name: row for name, key in clip.task.keys.items() if (row := stored.get(key[:3]))}
    return replace(planned, outside=outside_scores.load(connection, experiment.id)) if whole else planned


def scored_rows(planned: Plan, reference: str | None) -> Iterator[tuple[str, str, dict[str, Score]]]:
    """Each system, utterance and its scores, in the order of scores.csv."""
    clips = {(clip.system, clip.utterance): clip for clip in planned.clips}
    columns = outside_scores.columns_of(planned.outside)
    for key in sorted({*clips, *planned.outside}, key=lambda key: [*map(natural_key, key)]):
        # If any metric is chosen, only the reference's clips can be unplanned.
        own = (
            _own_scores(clips[key], planned.metrics, reference)
            if key in clips
            else unscored(planned.metrics, IS_REFERENCE)
        )
        given = planned.outside.get(key, {})
        outside = {
            name: Score(given[name]) if name in given else Score(None, _NOT_UPLOADED) for name in columns
        }
        yield *key, own | outside


def _own_scores(clip: Clip, metrics: Sequence[Metric], reference: str | None) -> dict[str, Score]:
    lacking = without_inputs(metrics, clip.task.at_hand, is_reference=clip.system == reference)
    known = {n: Score(r.value, r.reason, r.details, r.signature, r.failed) for n, r in clip.stored.items()}
    return unscored(metrics, NOT_SCORED_YET) | lacking | known


def score_table(
    connection: sa.Connection, experiment: Experiment, planned: Plan
) -> tuple[list[str], list[ScoreRow]]:
    """The columns and rows of scores.csv."""
    systems, utterances = load_systems(connection, experiment.id), load_utterances(connection, experiment.id)
    names = {clip.utterance for clip in planned.clips} | {utterance for _, utterance in planned.outside}
    outside = outside_scores.columns_of(planned.outside)
    metadata = MetadataColumns(
        (utterance for name, utterance in utterances.items() if name in names),
        systems.values(),
        taken=[*reserved_columns(), *all_metrics(), *outside, "group"],
    )
    groups = {system.name: system.group for system in systems.values() if system.group}
    carried = ["group", *metadata.columns] if groups else metadata.columns
    columns = score_columns(planned.metrics, sweep=planned.options.sweep, metadata=[*outside, *carried])
    rows = []
    for system, utterance, scores in scored_rows(planned, experiment.reference):
        rows.append(score_row(system, utterance, scores, columns) | metadata.cells(utterance, system))
        if groups:
            rows[-1]["group"] = groups.get(system)
    return columns, rows


def rows_for_export(connection: sa.Connection, experiment: Experiment) -> Iterator[list[Mapping[str, Any]]]:
    """In batches. Only the scores that it uses: other experiments may score the same audio in other ways."""
    clips = with_scores(connection, experiment).clips
    used = list({clip.task.keys[name]: row for clip in clips for name, row in clip.stored.items()}.items())
    for start in range(0, len(used), _ROWS_A_BATCH):
        yield [row._asdict() | key._asdict() for key, row in used[start : start + _ROWS_A_BATCH]]
