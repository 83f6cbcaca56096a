"""The report's plots, as inline SVG that takes the page's text colour."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earmark.formats.names import in_order
from earmark.methods.grouping import group_by
from earmark.report.correlations import Point

_INK = "#010203"  # stands for currentColor
_COLOURS = ["#0f8b8d", "#e07b24", "#7b6fd0", "#d1497b", "#5d9c2f", "#3b8fd9", "#a07855", "#888888"]
_MARKERS = "osD^vP<>"
_MOST_CHARACTERS = 32
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser has the glyphs for any script
    "svg.hashsalt": "earmark",
    "text.parse_math": False,  # a $ in a name is text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.alpha": 0.15,
    "legend.frameon": False,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color", "grid.color"], _INK
    ),
}
_drawing = threading.Lock()  # matplotlib's settings are global

Interval = tuple[str, float, float | None, float | None]


def intervals_plot(
    rows: Sequence[Interval], *, label: str, scale: tuple[float, float], chance: float | None = None
) -> str:
    with _axes(5.0, 0.7 + 0.25 * len(rows)) as axes:
        for y, (_, mean, low, high) in enumerate(rows):
            if low is not None and high is not None:
                axes.plot([low, high], [y, y], color=_COLOURS[0], linewidth=2.5, solid_capstyle="round")
            axes.plot(mean, y, "o", color=_COLOURS[0], markersize=7)
        if chance is not None:
            axes.axvline(chance, color=_INK, linestyle=":", linewidth=1)
        margin = (scale[1] - scale[0]) * 0.03
        axes.set(xlim=(scale[0] - margin, scale[1] + margin), xlabel=f"{label}, with 95 % interval")
        axes.grid(axis="x")
        _name_rows(axes, [row[0] for row in rows])
        return _svg(axes)


def shares_plot(rows: Sequence[tuple[str, str, float, float, float]]) -> str:
    """Rows of (a, b, share for a, share equal, share for b)."""
    with _axes(5.0, 1.0 + 0.25 * len(rows)) as axes:
        left = np.zeros(len(rows))
        parts = {"left system": _COLOURS[0], "equal": "#a9afb5", "right system": _COLOURS[1]}
        for column, (part, colour) in enumerate(parts.items(), 2):
            shares = 100 * np.array([row[column] for row in rows])
            axes.barh(range(len(rows)), shares, left=left, height=0.65, color=colour, label=part)
            left += shares
        axes.set(xlim=(0, 100), xlabel="Share of answers (%)")
        _name_rows(axes, [row[0] for row in rows])
        _name_rows(axes.twinx(), [row[1] for row in rows])
        axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
        return _svg(axes)


def scatter_plot(points: Sequence[Point], *, x_label: str, y_label: str) -> str:
    series = group_by(
        points, lambda p: "identical controls" if p.judged.control else " − ".join(p.judged.systems)
    )
    if len(series) > len(_COLOURS):
        series = {"": list(points)}
    with _axes(3.4, 3.3) as axes:
        names = in_order(series)
        marks = [
            axes.scatter(
                [point.score for point in series[name]],
                [point.judged.value for point in series[name]],
                s=20,
                color=colour,
                marker=marker,
                alpha=0.8,
                linewidths=0,
            )
            for name, colour, marker in zip(names, _COLOURS, _MARKERS, strict=False)
        ]
        x, y = np.array([(point.score, point.judged.value) for point in points]).T
        ends = np.array([x.min(), x.max()])
        axes.plot(ends, np.polynomial.Polynomial.fit(x, y, 1)(ends), color=_INK, linewidth=1, alpha=0.6)
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid()
        if len(series) > 1:
            axes.figure.legend(
                marks, [*map(_short, names)], loc="outside lower center", ncols=2, fontsize=7.5
            )
        return _svg(axes)


def _short(name: str) -> str:
    half = _MOST_CHARACTERS // 2
    return name if len(name) <= _MOST_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}"


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [*map(_short, names)])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


@contextmanager
def _axes(width: float, height: float) -> Iterator[Axes]:
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout="constrained").subplots()


def _svg(axes: Axes) -> str:
    buffer, figure = io.StringIO(), axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(
        buffer, format="svg", transparent=True, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    svg = buffer.getvalue()
    # Every plot numbers its groups alike, and one page may not repeat an id.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]).replace(_INK, "currentColor")
