"""The table of scores, as the command line prints it and the service exports it."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from earmark.metrics.base import Metric, Score
from earmark.metrics.reference import mcd
from earmark.metrics.registry import all_metrics, presets

ScoreRow = dict[str, float | str | None]
NO_REFERENCE = "the reference has no file for this utterance"
IS_REFERENCE = "this is the reference"
NOT_SCORED_YET = "not scored yet"


def score_columns(
    metrics: Sequence[Metric],
    *,
    sweep: bool = False,
    ready_cepstra: bool = False,
    metadata: Sequence[str] = (),
) -> list[str]:
    columns = ["system", "utterance", *(metric.name for metric in metrics)]
    columns += [column for metric in metrics for column in metric.details]
    if sweep:
        columns += [column for metric in metrics for column in metric.sweep_columns]
    if ready_cepstra:
        columns.append("frames")
    if ready_cepstra or any(metric.aligns_f0 for metric in metrics):
        columns.append("alignment")
    if any("events" in metric.needs for metric in metrics):
        columns.append("events")
    return [*dict.fromkeys(columns), *metadata, "signature", "note"]


def reserved_columns() -> list[str]:
    """Every column that Earmark can write and that is not a metric."""
    columns = score_columns(list(all_metrics().values()), sweep=True, ready_cepstra=True)
    return [column for column in columns if column not in all_metrics()]


def without_inputs(
    metrics: Sequence[Metric], at_hand: Collection[str], *, is_reference: bool
) -> dict[str, Score]:
    """Empty scores for those of `metrics` that lack an input."""
    reasons = {
        "reference": IS_REFERENCE if is_reference else NO_REFERENCE,
        "prompt": "the utterance has no prompt",
        "text": "the utterance has no text",
    }
    return {m.name: Score(None, reasons[lacking[0]]) for m in metrics if (lacking := m.lacks(at_hand))}


def unscored(metrics: Sequence[Metric], reason: str) -> dict[str, Score]:
    return {metric.name: Score(None, reason) for metric in metrics}


def score_row(system: str, utterance: str, scores: Mapping[str, Score], columns: Sequence[str]) -> ScoreRow:
    row: ScoreRow = dict.fromkeys(columns)
    scores = {name: scores[name] for name in columns if name in scores}
    missing: dict[str, list[str]] = {}
    for name, score in scores.items():
        row |= {name: score.value} | {column: cell for column, cell in score.details.items() if column in row}
        if score.value is None:
            missing.setdefault(score.reason, []).append(name)
    notes = (
        why if len(names) == len(scores) else f"{', '.join(names)}: {why}" for why, names in missing.items()
    )
    signature = join_signatures(score.signature for score in scores.values() if score.signature)
    # Rounded here, so that a report from the exported table equals the service's own. Adding 0 ends -0.0.
    row = {column: round(cell, 6) + 0 if isinstance(cell, float) else cell for column, cell in row.items()}
    return row | {"system": system, "utterance": utterance, "signature": signature, "note": "; ".join(notes)}


def join_signatures(signatures: Iterable[str]) -> str:
    """The `signature` cell of a row: each metric's version, then the settings that they share."""
    parts = [signature.split("|") for signature in signatures]
    versions = "+".join(f"{name}:{version}" for name, version, *_ in parts)
    return "|".join([versions, *dict.fromkeys(setting for part in parts for setting in part[2:])])


def signatures_in(cell: str) -> dict[str, str]:
    """Each metric's signature, by its name. Empty for another tool's text."""
    versions, *settings = cell.split("|")
    ready = mcd.FROM_READY_CEPSTRA
    variants = presets() | {"": all_metrics(), ready.variant: {ready.name: ready}}
    found = {}
    for name, _, version in (entry.partition(":") for entry in versions.split("+")):
        metric = variants.get(version.partition("-")[2], {}).get(name)
        used = settings
        if metric:
            used = [s for setting in metric.settings for s in settings if s.startswith(f"{setting}:")]
        if version.startswith("v"):
            found[name] = "|".join([name, version, *used])
    return found
