"""One pair's F0 contours, its pitch events and its alignment."""

import warnings
from contextlib import suppress
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earmark.dsp.arrays import Floats
from earmark.errors import Undefined
from earmark.metrics.pair import Pair

_REFERENCE, _TEST, _EVENT = "#0f6f8b", "#d9661a", "#7b6fd0"
PICTURE_STYLE: Any = {
    "text.parse_math": False,  # a $ in a name is text
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_MOST_EVENT_LABELS = 40
_ALIGNMENTS = {"none": "on its own time axis", "shift": "shifted in time", "dtw": "warped to the reference"}


def draw_pair(pair: Pair, file: IO[bytes], *, kind: str, title: str = "") -> None:
    with matplotlib.rc_context(PICTURE_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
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
        figure.savefig(file, format=kind, dpi=130)


def _draw_contours(axes: Axes, pair: Pair) -> None:
    contours = pair.contours
    times = np.arange(len(contours.reference), dtype=float) if contours.times is None else contours.times
    _draw_f0(axes, times, contours.reference, _REFERENCE, "reference")
    _draw_f0(axes, times, contours.test, _TEST, f"test, {_ALIGNMENTS[contours.alignment]}")
    with suppress(Undefined):  # the scores say why there are no events
        events = pair.reference.events if pair.options.events and contours.times is not None else []
        for number, event in enumerate(events):
            label = (
                None if number else "automatic events" if pair.options.events == "auto" else "labelled events"
            )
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
