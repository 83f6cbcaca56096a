"""Each kind of plot in a report, as SVG."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from earmark.dsp.arrays import Floats
from earmark.formats.names import in_order
from earmark.methods.analysing.ranks import Rank
from earmark.methods.grouping import group_by
from earmark.metrics.reference.ee_evidence import Trajectory
from earmark.report.analysis.points import Point
from earmark.report.plots.canvas import (
    COLOURS,
    GREY,
    INK,
    MANY_ROWS,
    drawing,
    name_rows,
    rows_height,
    short,
    to_svg,
)
from earmark.report.text.ranking import rank_interval
from earmark.report.wording import printable
from earmark.stats.heldout import Predictor, fit_linear

MOST_POINTS = 1500
_MARKERS = "osD^vP<>"
_WORSE_TO_BETTER = LinearSegmentedColormap.from_list(
    "", ["#b4530f", "#f0b27a", "#cfd3d4", "#7cc7c6", "#0b6e70"]
)
_MOST_NUMBERED = 12  # systems in a matrix that shows its figures
_WIDTH = 4.7
_LEGEND_ABOVE: dict[str, Any] = {
    "loc": "outside upper center",
    "fontsize": 8,
    "handlelength": 1,
    "columnspacing": 1,
    "handletextpad": 0.4,
}

Interval = tuple[str, float, float | None, float | None]


def intervals_plot(
    rows: Sequence[Interval],
    *,
    label: str,
    scale: tuple[float, float] | None,
    chance: float | None = None,
    direction: str = "",
    ranks: Sequence[Rank] = (),
) -> str:
    """Without a `scale`, the axis is logarithmic. `ranks`, one for each row, are written beside them."""
    with drawing(_WIDTH, (1.05 if ranks else 0.9 if direction else 0.75) + rows_height(len(rows))) as axes:
        _draw_intervals(axes, rows)
        if ranks:
            _draw_tiers(axes, ranks)
        if chance is not None:
            axes.axvline(chance, color=INK, linestyle=":", linewidth=1)
        if scale:
            margin = (scale[1] - scale[0]) * 0.03
            axes.set_xlim(scale[0] - margin, scale[1] + margin)
            axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
        else:
            axes.set_xscale("log")
            low, high = axes.get_xlim()
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,)))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
        label = f"{label}, with 95 % interval" if any(row[2] is not None for row in rows) else label
        axes.set_xlabel(f"{label}\n{direction}" if direction else label)
        return to_svg(axes)


def ranking_plot(ranks: Sequence[Rank]) -> str:
    """They must have intervals."""
    with drawing(_WIDTH, 1.05 + rows_height(len(ranks))) as axes:
        _draw_intervals(axes, [(one.system, one.rank, one.rank_low, one.rank_high) for one in ranks])
        _draw_tiers(axes, ranks)
        last = max(one.rank_high or 0 for one in ranks)
        ticks = np.array(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True).tick_values(1, last))
        axes.set_xticks([1, *ticks[(ticks > max(1, last / 8)) & (ticks <= last)]])
        axes.set(xlim=(0.8 - last / 50, 0.2 + last * 1.02), xlabel="Rank, with its interval")
        return to_svg(axes)


def _draw_intervals(axes: Axes, rows: Sequence[Interval]) -> None:
    many = len(rows) > MANY_ROWS
    if spans := [(y, low, high) for y, (_, _, low, high) in enumerate(rows) if low is not None]:
        axes.hlines(*np.array(spans).T, color=COLOURS[0], linewidth=1.5 if many else 2)
    means = [row[1] for row in rows]
    axes.plot(means, range(len(rows)), "o", color=COLOURS[0], markersize=3.5 if many else 5.5)
    axes.grid(axis="both" if len(rows) > _MOST_NUMBERED else "x")
    name_rows(axes, [row[0] for row in rows])


def _draw_tiers(axes: Axes, ranks: Sequence[Rank]) -> None:
    """Every other tier is shaded. Two columns on the right give the tiers and the rank intervals."""
    size = 7 if len(ranks) > MANY_ROWS else 8

    def write(text: str, points: int, y: float, va: str = "center") -> None:
        place: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        axes.annotate(
            text, (1, y), (points, 0), ha="center", va=va, size=size, annotation_clip=False, **place
        )

    for tier, rows in group_by(range(len(ranks)), lambda row: ranks[row].tier or 0).items():
        write(str(tier), 12, rows[0])
        if tier % 2:
            axes.axhspan(rows[0] - 0.5, rows[-1] + 0.5, color=COLOURS[0], alpha=0.12, linewidth=0)
    for row, one in enumerate(ranks):
        write(rank_interval(one, "–") or "", 41, row)
    write("Tier", 12, -0.6, "bottom")
    write("Possible\nranks", 41, -0.6, "bottom")


def stacked_plot(
    names: Sequence[str], parts: Mapping[str, Sequence[float]], *, label: str, opposite: Sequence[str] = ()
) -> str:
    """A bar for each name. `parts` hold the shares, from the worst answer to the best."""
    colours = (
        [COLOURS[1], GREY, COLOURS[0]] if len(parts) == 3 else _WORSE_TO_BETTER(np.linspace(0, 1, len(parts)))
    )
    columns = len(parts) if sum(map(len, parts)) < 20 and len(parts) < 8 else 3 if len(parts) < 6 else 6
    with drawing(_WIDTH + 0.7 if opposite else _WIDTH, 1.05 + rows_height(len(names))) as axes:
        left = np.zeros(len(names))
        bars = []
        for shares, colour in zip(parts.values(), colours[:: -1 if opposite else 1], strict=True):
            bars.append(axes.barh(range(len(names)), 100 * np.array(shares), 0.72, left, color=colour)[0])
            left += 100 * np.array(shares)
        axes.set(xlim=(0, 100), xlabel=label)
        name_rows(axes, names)
        if opposite:
            name_rows(axes.twinx(), opposite)
        axes.figure.legend(bars, [*map(short, parts)], ncols=columns, **_LEGEND_ABOVE)
        return to_svg(axes)


def matrix_plot(
    names: Sequence[str], cells: Mapping[tuple[int, int], tuple[float, int]], *, judges: bool
) -> str:
    """A cell holds its row minus its column, and whether the row is better (1), worse (-1) or neither."""
    numbered, count = len(names) <= _MOST_NUMBERED, len(names)
    side = count * (0.5 if numbered else 0.24 if count <= MANY_ROWS else 0.115)
    margin = 0.3 + 0.06 * max(len(short(name)) for name in names)
    largest = max(abs(difference) for difference, _ in cells.values()) or 1
    shades = group_by(cells, lambda at: cells[at][1] * (1 + min(2, int(3 * abs(cells[at][0]) / largest))))
    colours = {
        shade: _WORSE_TO_BETTER(0.5 + np.sign(shade) * (0.08 + 0.14 * abs(shade))) for shade in range(-3, 4)
    }
    square = 0.46 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    with drawing(max(side + margin, 3.8), side * (0.62 if numbered else 1) + margin * 0.8 + 0.35) as axes:
        for shade, places in shades.items():
            outline = Path.make_compound_path_from_polys(np.array(places)[:, None, ::-1] + square)
            axes.add_artist(
                PathPatch(outline, facecolor=colours[shade], linewidth=0, alpha=1 if shade else 0.35)
            )
            for row, column in places if numbered else ():
                ink = INK if not shade else "white" if abs(shade) == 3 else "#111"
                figure = f"{cells[row, column][0]:+z.{1 if largest >= 10 else 2}f}"
                axes.text(column, row, figure, ha="center", va="center", fontsize=8, color=ink)
        name_rows(axes, names)
        many = count > MANY_ROWS
        turn = {"rotation": 90} if many else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(count), [*map(short, names)], fontsize=7 if many else 9, **turn)
        axes.set_xlim(-0.6, count - 0.4)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        keys = [Patch(color=colours[shade], alpha=1 if shade else 0.35, linewidth=0) for shade in (2, 0, -2)]
        above, below = ("better", "worse") if judges else ("higher", "lower")
        meanings = [f"row is {above}", "not told apart", f"row is {below}"]
        axes.figure.legend(keys, meanings, ncols=3, **_LEGEND_ABOVE)
        return to_svg(axes)


def scatter_plot(
    points: Sequence[Point], *, x_label: str, y_label: str, curve: Predictor | None = None
) -> str:
    """The line is fitted to all the points, though at most `MOST_POINTS` are drawn."""
    drawn = [points[at] for at in sorted(np.random.default_rng(0).permutation(len(points))[:MOST_POINTS])]
    series = group_by(
        drawn, lambda p: "identical controls" if p.judged.control else " − ".join(p.judged.systems)
    )
    if len(series) > len(COLOURS):
        series = group_by(drawn, lambda point: point.judged.group or "no group")
    if len(series) > len(COLOURS):
        series = {"": drawn}
    names = in_order(series)
    columns = 2 if max(map(len, names)) < 24 else 1
    legend_rows = math.ceil(len(names) / columns) if len(names) > 1 else 0
    with drawing(3.1, 2.6 + 0.15 * legend_rows) as axes:
        size, alpha = 4.5 if len(drawn) < 100 else 3, 0.8 if len(drawn) < 400 else 0.4
        marks = [
            axes.plot(*_coordinates(series[name]), marker, color=colour, mew=0, ms=size, alpha=alpha)[0]
            for name, colour, marker in zip(names, COLOURS, _MARKERS, strict=False)
        ]
        x, y = _coordinates(points)
        along = np.linspace(x.min(), x.max(), 60)
        axes.plot(along, fit_linear(x, y)(along), color=INK, linewidth=1, alpha=0.6)
        if curve:
            axes.plot(along, curve(along), color=INK, linewidth=1.2, linestyle="--")
        margin = 0.06 * np.ptp(y) or 1
        axes.set(
            xlabel=textwrap.fill(printable(x_label), 36, max_lines=2),
            ylabel=y_label,
            ylim=(y.min() - margin, y.max() + margin),
        )
        axes.grid()
        if len(names) > 1:
            style = {"fontsize": 7, "handletextpad": 0.1, "columnspacing": 0.5, "labelspacing": 0.3}
            axes.figure.legend(
                marks, [*map(short, names)], loc="outside lower center", ncols=columns, **style
            )
        return to_svg(axes)


def _coordinates(points: Sequence[Point]) -> Floats:
    return np.array([(point.score, point.judged.value) for point in points]).T


def trajectory_plot(trajectory: Trajectory) -> str:
    """Measured and estimated movements of one articulator."""
    with drawing(4.6, 2.3) as axes:
        draw_trajectory(axes, trajectory)
        axes.set_xlabel("Time in the reference (s)")
        axes.legend(
            loc="lower left", bbox_to_anchor=(-0.1, 1), ncols=3, fontsize=8, columnspacing=1, handlelength=1.2
        )
        return to_svg(axes)


def draw_trajectory(axes: Axes, trajectory: Trajectory) -> None:
    if trajectory.measured is not None:
        axes.plot(trajectory.times, trajectory.measured, color=GREY, linewidth=3, label="measured")
    axes.plot(trajectory.times, trajectory.natural, color=COLOURS[0], label="from the reference")
    axes.plot(
        trajectory.times, trajectory.converted, color=COLOURS[1], linestyle="--", label="from the system"
    )
    axes.set_ylabel(f"{short(trajectory.channel)} (mm)")
