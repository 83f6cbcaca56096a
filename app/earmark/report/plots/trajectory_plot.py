"""Measured and estimated movements of the articulators."""

import warnings
from collections.abc import Sequence
from typing import IO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earmark.metrics.reference.ee_evidence import Trajectory
from earmark.report.plots.canvas import COLOURS, GREY, drawing, short, to_svg
from earmark.report.plots.pair_plot import PICTURE_STYLE


def trajectory_plot(trajectory: Trajectory) -> str:
    """One channel, as SVG for the report."""
    with drawing(4.6, 2.3) as axes:
        _draw(axes, trajectory)
        axes.set_xlabel("Time in the reference (s)")
        axes.legend(
            loc="lower left", bbox_to_anchor=(-0.1, 1), ncols=3, fontsize=8, columnspacing=1, handlelength=1.2
        )
        return to_svg(axes)


def draw_trajectories(
    trajectories: Sequence[Trajectory], file: IO[bytes], *, kind: str, title: str = ""
) -> None:
    """Every channel, two to a row."""
    with matplotlib.rc_context(PICTURE_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        rows = -(-len(trajectories) // 2)
        figure = Figure(figsize=(9, 1 + 1.15 * rows), layout="constrained")
        grid = figure.subplots(rows, 2, sharex=True, squeeze=False).ravel()
        for axes, trajectory in zip(grid, trajectories, strict=False):
            _draw(axes, trajectory)
        figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
        figure.supxlabel(f"Time in the reference (s){title and f', for {title}'}", size=10)
        figure.savefig(file, format=kind, dpi=130)


def _draw(axes: Axes, trajectory: Trajectory) -> None:
    if trajectory.measured is not None:
        axes.plot(trajectory.times, trajectory.measured, color=GREY, linewidth=3, label="measured")
    axes.plot(trajectory.times, trajectory.natural, color=COLOURS[0], label="from the reference")
    axes.plot(
        trajectory.times, trajectory.converted, color=COLOURS[1], linestyle="--", label="from the system"
    )
    axes.set_ylabel(f"{short(trajectory.channel)} (mm)")
