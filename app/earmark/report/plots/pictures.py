"""Pictures of one pair, as files: its F0 contours, pitch events and alignment, or its articulation."""

import io
import math
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earmark.dsp.arrays import Floats
from earmark.errors import BadInput, Undefined
from earmark.metrics.pair import Pair
from earmark.metrics.reference.ee_evidence import trajectories
from earmark.report.plots.charts import draw_trajectory

Subject = Literal["f0", "articulation"]
_REFERENCE, _TEST, _EVENT = "#0f6f8b", "#d9661a", "#7b6fd0"
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a name is text
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_MOST_EVENT_LABELS = 40
_ALIGNMENTS = {"none": "on its own time axis", "shift": "shifted in time", "dtw": "warped to the reference"}


def picture(pair: Pair, subject: Subject, *, kind: str = "png", title: str = "") -> bytes:
    """Raises Undefined if no articulation can be estimated."""
    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _f0_figure(pair, title) if subject == "f0" else _articulation_figure(pair, title)
        figure.savefig(file, format=kind, dpi=130)
    return file.getvalue()


def save_pictures(pair: Pair, path: Path, *, title: str) -> None:
    """The F0 contours at `path` and, with an inversion model, the articulation beside them."""
    kind = path.suffix[1:].lower()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture(pair, "f0", kind=kind, title=title))
        with suppress(Undefined):  # the scores say why
            articulation = picture(pair, "articulation", kind=kind, title=title)
            path.with_suffix(f".ema{path.suffix}").write_bytes(articulation)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def _articulation_figure(pair: Pair, title: str) -> Figure:
    """Every channel, two to a row."""
    channels = trajectories(pair.articulation)
    rows = math.ceil(len(channels) / 2)
    figure = Figure(figsize=(9, 1 + 1.15 * rows), layout="constrained")
    grid = figure.subplots(rows, 2, sharex=True, squeeze=False).ravel()
    for axes, trajectory in zip(grid, channels, strict=False):
        draw_trajectory(axes, trajectory)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    figure.supxlabel(f"Time in the reference (s){title and f', for {title}'}", size=10)
    return figure


def _f0_figure(pair: Pair, title: str) -> Figure:
    figure = Figure(figsize=(9, 5.2), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    figure.suptitle(title, x=0.01, ha="left")
    for axes, draw in ((top, _draw_contours), (bottom, _draw_alignment)):
        try:
            draw(axes, pair)
        except Undefined as why:
            axes.text(0.5, 0.5, f"Not shown: {why}", ha="center", transform=axes.transAxes, wrap=True)
            axes.set_yticks([])
    timed = pair.reference.has_times or pair.test.has_times
    bottom.set_xlabel("Time in the reference (s)" if timed else "Frame")
    return figure


def _draw_contours(axes: Axes, pair: Pair) -> None:
    contours = pair.contours
    times = np.arange(len(contours.reference), dtype=float) if contours.times is None else contours.times
    _draw_f0(axes, times, contours.reference, _REFERENCE, "reference")
    _draw_f0(axes, times, contours.test, _TEST, f"test, {_ALIGNMENTS[contours.alignment]}")
    with suppress(Undefined):  # the scores say why there are no events
        events = pair.reference.events if pair.options.events and contours.times is not None else []
        kind = "automatic events" if pair.options.events == "auto" else "labelled events"
        for number, event in enumerate(events):
            label = None if number else kind
            axes.axvspan(event.start, event.end, facecolor=_EVENT, edgecolor="white", alpha=0.16, label=label)
            if len(events) <= _MOST_EVENT_LABELS:
                place = ((event.start + event.end) / 2, 0.99, event.label[:12])
                axes.text(
                    *place, transform=axes.get_xaxis_transform(), ha="center", va="top", size=8, rotation=90
                )
    axes.margins(y=0.18)
    axes.set_ylabel("F0 (Hz)")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)


def _draw_f0(axes: Axes, times: Floats, f0: Floats, colour: str, label: str) -> None:
    axes.plot(times, np.where(f0 > 0, f0, np.nan), ".-", color=colour, label=label, markersize=1.5)


def _draw_alignment(axes: Axes, pair: Pair) -> None:
    reference, test = pair.path
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.plot(reference, (test - reference) * 1000, color=_TEST)
    axes.set_ylim(min(axes.get_ylim()[0], -25), max(axes.get_ylim()[1], 25))
    axes.set_ylabel("DTW path:\ntest's lag (ms)")
