"""What all plots share: they are inline SVG that takes the page's text colour."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earmark.report.wording import printable

INK = "#010203"  # stands for currentColor
COLOURS = ["#0f8b8d", "#e07b24", "#7b6fd0", "#d1497b", "#5d9c2f", "#3b8fd9", "#a07855", "#888888"]
GREY = "#a9afb5"
MANY_ROWS = 30
_MOST_CHARACTERS = 28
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
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color", "grid.color"], INK
    ),
}
_drawing = threading.Lock()  # matplotlib's settings are global


def rows_height(count: int) -> float:
    """In inches. Some 60 rows still fit a printed page."""
    return count * (0.125 if count > MANY_ROWS else 0.24)


def short(name: str, most: int = _MOST_CHARACTERS) -> str:
    name, half = printable(name), most // 2
    return name if len(name) <= most else f"{name[: half - 1]}…{name[-half:]}"


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [*map(short, names)], fontsize=7 if len(names) > MANY_ROWS else 9)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


@contextmanager
def drawing(width: float, height: float) -> Iterator[Axes]:
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(width, height), layout="constrained").subplots()


def to_svg(axes: Axes) -> str:
    buffer, figure = io.StringIO(), axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(
        buffer, format="svg", transparent=True, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    svg = buffer.getvalue()
    # Every plot numbers its groups alike, and one page may not repeat an id.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]).replace(INK, "currentColor")
