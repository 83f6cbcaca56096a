"""The table of scores, as the command line prints it and the service exports it."""

from collections.abc import Mapping, Sequence

from earmark.metrics.base import Metric, Score

ScoreRow = dict[str, float | str | None]
NO_REFERENCE = "the reference has no file for this utterance"


def score_columns(metrics: Sequence[Metric]) -> list[str]:
    details = [column for metric in metrics for column in metric.details]
    alignment = ["alignment"] if any("align" in metric.settings for metric in metrics) else []
    return ["system", "utterance", *(metric.name for metric in metrics), *details, *alignment, "note"]


def unscored(metrics: Sequence[Metric], reason: str) -> dict[str, Score]:
    return {metric.name: Score(None, reason) for metric in metrics}


def score_row(
    system: str, utterance: str, scores: Mapping[str, Score], metrics: Sequence[Metric]
) -> ScoreRow:
    row: ScoreRow = dict.fromkeys(score_columns(metrics))
    missing: dict[str, list[str]] = {}
    for metric in metrics:
        score = scores[metric.name]
        row |= {metric.name: score.value, **score.details}
        if score.value is None:
            missing.setdefault(score.reason, []).append(metric.name)
    notes = (
        why if len(names) == len(metrics) else f"{', '.join(names)}: {why}" for why, names in missing.items()
    )
    # Rounded here, so that a report from the exported table equals the service's own.
    row = {column: round(cell, 6) if isinstance(cell, float) else cell for column, cell in row.items()}
    return row | {"system": system, "utterance": utterance, "note": "; ".join(notes)}
