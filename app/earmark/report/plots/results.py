"""The plots of the results table: its first column, and each measure over a training run."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import EngFormatter

from earmark.methods.grouping import group_by
from earmark.report.plots.canvas import COLOURS, INK, drawing, short, to_svg
from earmark.report.plots.charts import intervals_plot
from earmark.report.plots.figures import MOST_ROWS, Plot
from earmark.report.results.records import Checkpoint, Column, Results
from earmark.report.tables.results import heading
from earmark.report.text.ranking import tiers_of
from earmark.report.wording import printable


def results_plots(results: Results) -> list[Plot]:
    runs = group_by(results.checkpoints, lambda checkpoint: checkpoint.run)
    curves = [
        Plot(
            "checkpoints", f"curve_{at}", heading(column.measure), _curves(column, runs, results.table.apart)
        )
        for at, column in enumerate(results.headline, 1)
        if any(checkpoint.system in column.results for checkpoint in results.checkpoints)
    ]
    return [*map(means_plot, results.headline[:1]), *curves]


def means_plot(column: Column) -> Plot:
    rows = [(r.system, r.mean, r.ci_low, r.ci_high) for r in column.results.values() if r.mean is not None]
    rows = sorted(rows, key=lambda row: row[1], reverse=column.measure.higher_is_better is not False)
    ends = [end for row in rows[:MOST_ROWS] for end in row[1:] if end is not None]
    low, high = min(ends), max(ends)
    margin = 0 if low < high else 1 + abs(low)
    ranks = {one.system: one for one in column.ranking} if tiers_of(column.ranking) else {}
    svg = intervals_plot(
        rows[:MOST_ROWS],
        label=short(column.measure.title, 40),
        scale=(low - margin, high + margin),
        ranks=[ranks[system] for system, *_ in rows[:MOST_ROWS] if ranks],
    )
    return Plot("results", "results", heading(column.measure), svg)


def _curves(column: Column, runs: Mapping[str, Sequence[Checkpoint]], apart: Sequence[str]) -> str:
    with drawing(3.6, 2.7) as axes:
        lines, names = [], []
        for (run, checkpoints), colour in zip(runs.items(), COLOURS, strict=False):
            found = [
                (one.step, column.results[one.system]) for one in checkpoints if one.system in column.results
            ]
            if found:
                steps, means, lows, highs = np.array(
                    [(s, r.mean, r.ci_low, r.ci_high) for s, r in found], float
                ).T
                axes.fill_between(steps, lows, highs, color=colour, alpha=0.18, linewidth=0)
                lines += axes.plot(steps, means, "o-", color=colour, markersize=4)
                names.append(run)
        for system in apart:
            if (result := column.results.get(system)) and result.mean is not None:
                lines.append(axes.axhline(result.mean, color=INK, linestyle=":", linewidth=1))
                names.append(system)
        axes.set(xlabel="Training step", ylabel=printable(short(column.measure.title)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid()
        axes.figure.legend(lines, [*map(short, names)], loc="outside upper center", ncols=2, fontsize=8)
        return to_svg(axes)
