"""From the questions' findings and the scores to the results table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from earmark.errors import BadInput
from earmark.formats.corpus.steps import read_steps
from earmark.formats.metadata import Metadata, cells_of
from earmark.formats.names import in_order
from earmark.formats.tables.table import column_name, some_of
from earmark.methods.grouping import group_by
from earmark.metrics import all_metrics
from earmark.report.ingest.scores import Scores
from earmark.report.results.checkpoints import choose_checkpoints
from earmark.report.results.rated import RatedMeasure
from earmark.report.results.records import Column, Results, Table
from earmark.report.results.scored import ScoredMeasure
from earmark.report.results.verdicts import with_verdicts
from earmark.report.results.worst import worst_utterances

# The metrics that papers print, in their order. Other tools' metrics follow them.
_USUAL = ("wer", "speaker_similarity", "predicted_mos", "pesq", "stoi", "mcd")
_HEADLINE = 5  # columns fit a page
_MOST_PARTS = 100


@dataclass(frozen=True)
class Layout:
    """What the user asks of the table."""

    measures: Sequence[str] = ()  # its columns, in order
    by: str | None = None

    @classmethod
    def typed(cls, measures: str | None, by: str | None) -> "Layout":
        """From the options of these names. Commas separate the measures."""
        return cls([*filter(None, map(str.strip, (measures or "").split(",")))], by or None)


WHOLE = Layout()


def build_results(
    rated: Sequence[RatedMeasure], scores: Scores, metadata: Metadata, apart: Collection[str], layout: Layout
) -> Results:
    """`apart`: the reference and anchors."""
    taken = {one.measure.measure.casefold() for one in rated}
    usable = (metric for metric in scores.metrics if scores.values[metric] and not scores.is_mixed(metric))
    scored = [
        ScoredMeasure(metric, f"{metric} (score)" if metric.casefold() in taken else metric, scores, metadata)
        for metric in sorted(usable, key=_prominence)
    ]
    measures: list[RatedMeasure | ScoredMeasure] = [*rated, *scored]
    by_name = {one.measure.measure: one for one in measures}
    whole = [one.column() for one in measures]
    chosen = [_find(name, by_name) for name in layout.measures]
    shown = [next(c for c in whole if c.measure.measure == name) for name in dict.fromkeys(chosen)]
    table = _table(shown or whole, apart)
    headline = table.columns if chosen else _headline(table.columns)
    parts = {
        value: _table([by_name[column.measure.measure].column(utterances) for column in headline], apart)
        for value, utterances in (_split(layout.by, metadata, whole) if layout.by else {}).items()
    }
    steps = read_steps(table.systems) | dict(metadata.steps)
    return Results(
        table,
        layout.by,
        {value: part for value, part in parts.items() if part.columns},
        choose_checkpoints({system: steps[system] for system in table.systems if system in steps}, headline),
        worst_utterances(table.systems, headline, whole, scores.transcripts, metadata),
        headline,
        _left_out(scores),
    )


def _prominence(metric: str) -> int:
    if (name := column_name(metric)) in _USUAL:
        return _USUAL.index(name)
    if metric not in all_metrics():
        return len(_USUAL)
    return len(_USUAL) + (2 if all_metrics()[metric].higher_is_closer is None else 1)


def _headline(columns: Sequence[Column]) -> list[Column]:
    """Every question, and as many of the metrics that papers print as fit. Failing those, the first ones."""
    questions = [column for column in columns if column.measure.from_listeners]
    metrics = [column for column in columns if not column.measure.from_listeners]
    usual = [column for column in metrics if _prominence(column.measure.measure) <= len(_USUAL)]
    return [*questions, *(usual or metrics)[: max(_HEADLINE - len(questions), 2)]]


def _find(name: str, known: Collection[str]) -> str:
    alike = [one for one in known if one == name] or [
        one for one in known if one.casefold() == name.casefold()
    ]
    if len(alike) != 1:
        raise BadInput(f"there is no measure {name!r}; there are {some_of(list(known), 40) or 'none'}")
    return alike[0]


def _table(columns: Sequence[Column], apart: Collection[str]) -> Table:
    systems = in_order(system for column in columns for system in column.results)
    ranked = [system for system in systems if system not in apart]
    judged = [with_verdicts(column, ranked) for column in columns if column.results]
    return Table(ranked, [system for system in systems if system in apart], judged)


def _split(by: str, metadata: Metadata, columns: Sequence[Column]) -> dict[str, set[str]]:
    """The utterances that have each value of the column."""
    cells = {
        utterance: {column_name(name): cell for name, cell in cells_of(known).items()}
        for utterance, known in metadata.utterances.items()
    }
    if not (values := {u: own[column_name(by)] for u, own in cells.items() if column_name(by) in own}):
        known = some_of(in_order(name for own in cells.values() for name in own), 20)
        cure = f"they have {known}" if known else "give a table of utterances that has this column"
        raise BadInput(f"the results cannot be split by {by!r}, since no utterance has one; {cure}")
    heard = {utterance for column in columns for _, utterance in column.clips}
    groups = group_by(heard | values.keys(), lambda utterance: values.get(utterance, "(none)"))
    if len(groups) > _MOST_PARTS:
        raise BadInput(
            f"{by!r} would split the results into {len(groups):,} parts; the limit is {_MOST_PARTS}"
        )
    return {value: set(groups[value]) for value in in_order(groups)}


def _left_out(scores: Scores) -> list[str]:
    reasons = {
        "their scores carry different signatures": [m for m in scores.metrics if scores.is_mixed(m)],
        "scoring is not finished": [metric for metric in scores.metrics if metric in scores.unfinished],
    }
    return [f"Left out, since {why}: {some_of(metrics)}." for why, metrics in reasons.items() if metrics]
