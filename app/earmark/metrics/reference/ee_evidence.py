"""The `ee_evidence` cell: what the articulatory tables and plots need of a pair, kept in scores.csv."""

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.errors import BadInput, Undefined
from earmark.voice.inversion import summary

if TYPE_CHECKING:
    from earmark.voice.inversion.measures import Articulations

EVIDENCE = "ee_evidence"

_PLOTTED_FRAMES = 300  # the first 3 s
_MOST_BYTES = 2**18


@dataclass(frozen=True)
class Trajectory:
    """Of one channel in one pair, in mm."""

    channel: str
    times: Floats
    measured: Floats | None
    natural: Floats
    converted: Floats


@dataclass(frozen=True)
class Articulation:
    """Of one system."""

    table: list[summary.ArticulatorRow]
    information: summary.Information | str  # or why there is none
    trajectories: list[Trajectory]  # of its first pair


def trajectories(comparison: "Articulations") -> list[Trajectory]:
    """Of every channel, with one value for each of the reference's frames."""
    times, steps = np.unique(comparison.times, return_index=True)
    curves = (comparison.measured, comparison.natural, comparison.converted)
    return [
        Trajectory(channel, times, *(None if curve is None else curve[steps, at] for curve in curves))  # type: ignore[arg-type]
        for at, channel in enumerate(comparison.channels)
    ]


def pack_evidence(comparison: "Articulations") -> str:
    """With the trajectories of the tongue tip, or else of the two channels that move most."""
    ranked = sorted(
        trajectories(comparison), key=lambda one: (not one.channel.startswith("tt_"), -one.natural.std())
    )
    curves = {
        one.channel: np.round([one.times, one.measured, one.natural, one.converted], 2)[
            :, :_PLOTTED_FRAMES:2
        ].tolist()
        for one in ranked[:2]
    }
    evidence = comparison.evidence() | {"trajectories": dict(sorted(curves.items()))}
    return base64.b64encode(zlib.compress(json.dumps(evidence, separators=(",", ":")).encode())).decode()


def articulation_of(cells: Iterable[str], *, name: str) -> Articulation:
    """From one system's cells, of which there is at least one."""
    try:
        evidences = [_unpack(cell) for cell in cells]
        table = summary.articulator_table(evidences)
        if not np.isfinite([(row.rmse_tt, row.rmse_tv) for row in table]).all():
            raise ValueError
        first_pair = [
            Trajectory(c, *np.array(curves, float)) for c, curves in evidences[0]["trajectories"].items()
        ]
        return Articulation(table, _information(evidences), first_pair)
    except (ValueError, TypeError, KeyError, AttributeError, zlib.error, Undefined) as error:
        raise BadInput(f"{name}: its {EVIDENCE} is damaged; remove the column, or score again") from error


def _information(evidences: list[summary.Evidence]) -> summary.Information | str:
    try:
        return summary.mutual_information(evidences)
    except Undefined as why:
        return str(why)


def _unpack(cell: str) -> Any:
    return json.loads(zlib.decompressobj().decompress(base64.b64decode(cell), _MOST_BYTES))
