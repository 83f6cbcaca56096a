"""The results table as text: each cell a mean with its interval."""

from collections.abc import Sequence
from dataclasses import replace

from earmark.methods.grouping import group_by
from earmark.report.results.records import Column, Measure, Result, Results, Table
from earmark.report.results.verdicts import NO_DIRECTION, NOT_RANKED
from earmark.report.wording import MISSING, YES_NO, TextTable, interval, listing, number, p_value, text_table

_OTHER_UTTERANCES, _NO_VERDICT = "†", "‡"
_ARROWS = {True: " ↑", False: " ↓", None: ""}
_WIDTH = 5  # columns, of the tables after the first
_MOST_NOTES = 4


def results_tables(results: Results) -> dict[str, TextTable]:
    """By name: the table for the paper, then its parts, and then the other measures."""
    table, headline = results.table, results.headline
    if not headline:
        return {}
    table = _in_rank_order(table, results)
    tables = {"results": _grid("Results", "results", table, headline)}
    for at, (value, part) in enumerate(results.parts.items(), 1):
        title = f"Results for {results.by} {value}"
        tables[f"results_by_{at}"] = _grid(title, "results_by", _in_rank_order(part, results), part.columns)
    others = results.further
    for at, start in enumerate(range(0, len(others), _WIDTH), 2):
        tables[f"results_{at}"] = _grid("Further measures", "results", table, others[start : start + _WIDTH])
    return tables


def _in_rank_order(table: Table, results: Results) -> Table:
    """By the listeners' ranking in the first column. Checkpoints stay in the order of their steps."""
    ranks = {} if results.checkpoints else {one.system: one.rank for one in results.headline[0].ranking}
    return replace(table, systems=sorted(table.systems, key=lambda system: ranks.get(system, len(ranks) + 1)))


def heading(measure: Measure) -> str:
    return measure.title + _ARROWS[measure.higher_is_better]


def _grid(title: str, source: str, table: Table, columns: Sequence[Column]) -> TextTable:
    systems = [s for s in (*table.systems, *table.apart) if any(s in column.results for column in columns)]
    cells = [[table.cell(system, column) for system in systems] for column in columns]
    texts = [_texts(own, column.measure.digits) for own, column in zip(cells, columns, strict=True)]
    return TextTable(
        title,
        source,
        ["System", *(heading(column.measure) for column in columns)],
        [list(row) for row in zip(systems, *texts, strict=True)],
        [False, *(True for _ in columns)],
        note=None,
        bold={(row, at) for at, own in enumerate(cells, 1) for row, cell in enumerate(own) if cell.best},
        apart=len({*systems} & {*table.apart}),
        caption=" ".join(_caption(columns, cells)),
    )


def _texts(cells: Sequence[Result], digits: int) -> list[str]:
    """With ± only if every interval of the column is symmetric."""
    sides = [
        (cell.mean - cell.ci_low, cell.ci_high - cell.mean)
        for cell in cells
        if cell.mean is not None and cell.ci_low is not None and cell.ci_high is not None
    ]
    symmetric = all(abs(below - above) < 0.5 * 10**-digits for below, above in sides)

    def text(cell: Result) -> str:
        if cell.mean is None:
            return MISSING
        mean = number(cell.mean, digits) + (_OTHER_UTTERANCES if cell.other_utterances else "")
        mean += _NO_VERDICT if _lacks_verdict(cell, cells) else ""
        if cell.ci_low is None or cell.ci_high is None:
            return mean
        if symmetric:
            return f"{mean} ± {number(cell.ci_high - cell.mean, digits)}"
        return f"{mean} [{number(cell.ci_low, digits)}, {number(cell.ci_high, digits)}]"

    return [*map(text, cells)]


def _lacks_verdict(cell: Result, column: Sequence[Result]) -> bool:
    """Beside bold figures, it would look like a worse one."""
    is_ranked = cell.mean is not None and NOT_RANKED not in (cell.reason or "")
    return is_ranked and cell.best is None and any(other.best for other in column)


def _caption(columns: Sequence[Column], cells: Sequence[Sequence[Result]]) -> list[str]:
    every = [cell for own in cells for cell in own]
    lines = ["Means with 95 % intervals." if any(cell.ci_low is not None for cell in every) else "Means."]
    if any(column.measure.higher_is_better is not None for column in columns):
        lines.append("Arrows point to the better end.")
    if any(cell.best for cell in every):
        lines.append(
            "Bold marks the best system and every one that cannot be told from it (p ≥ 0.05, Holm-corrected)."
        )
    if stopped := [column.measure.title for column in columns if column.has_looks]:
        lines.append(f"{listing(stopped)}: p and the intervals allow for stopping early.")
    if any(cell.other_utterances for cell in every):
        lines.append(f"{_OTHER_UTTERANCES} rests on other utterances than the rest of its column.")
    if any(_lacks_verdict(cell, own) for own in cells for cell in own):
        lines.append(f"{_NO_VERDICT} could not be compared with the best.")
    if guesses := [
        column.measure.title for column in columns if column.measure.title.startswith("Predicted")
    ]:
        lines.append(f"{listing(guesses)}: estimated by a model, without listeners.")
    return [*lines, *_gaps(columns, cells)]


def _gaps(columns: Sequence[Column], cells: Sequence[Sequence[Result]]) -> list[str]:
    """Why a mean has no interval or no verdict. The CSV has every reason."""
    titles = {column.measure.measure: column.measure.title for column in columns}
    reasons = [
        (reason, cell)
        for own in cells
        for cell in own
        if cell.mean is not None and (cell.best is None or cell.ci_low is None)
        for reason in (cell.reason or "").split("; ")
        if reason not in {"", NOT_RANKED, NO_DIRECTION}
    ]
    lines = []
    for reason, found in list(group_by(reasons, lambda one: one[0]).items())[:_MOST_NOTES]:
        systems = listing(list(dict.fromkeys(cell.system for _, cell in found)), 4)
        measures = listing(list(dict.fromkeys(titles[cell.measure] for _, cell in found)))
        lines.append(f"For {systems} on {measures}, {reason}.")
    return lines


def detail_tables(results: Results) -> dict[str, TextTable]:
    """Those that have rows, by name."""
    differences = (
        {
            "Measure": column.measure.title,
            "A": c.a,
            "B": c.b,
            "n": str(c.n),
            "A − B": number(c.difference, column.measure.digits),
            "95 % interval": interval(c.ci_low, c.ci_high, column.measure.digits),
            "p (Holm)": p_value(c.p_adjusted),
            "Differ": YES_NO[c.significant],
            "Note": c.reason,
        }
        for column in results.headline
        if not column.measure.from_listeners
        for c in column.comparisons
    )
    checkpoints = (
        {"Checkpoint": one.system, "Step": f"{one.step:,}", "Keep": YES_NO[one.keep], "Why": one.reason}
        for one in results.checkpoints
    )
    worst = (
        {
            "System": one.system,
            "Utterance": one.utterance,
            "Problem": one.problem,
            "Text": one.text if one.transcript is not None else None,
            "Heard": one.transcript,
        }
        for one in results.worst
    )
    tables = [
        text_table("Checkpoints", "checkpoints", checkpoints, "Checkpoint", "Keep", "Why"),
        text_table("Worst utterances", "worst", worst, "System", "Utterance", "Problem", "Text", "Heard"),
        text_table("Differences in scores", "result_comparisons", differences, "Measure", "A", "B", "Differ"),
    ]
    return {table.source: table for table in tables if table.rows}
