"""Estimation Error, in mm: how far the articulation inferred from the test's sound is from the measured one.

Most of it is the inverter's error. So it always comes with its floor, which is the score of the reference's
sound, and with the excess over that floor.
Without measured EMA there is only the distance between the two estimates.
"""

from typing import TYPE_CHECKING

from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.options import Need
from earmark.metrics.pair import Pair
from earmark.metrics.reference.ee_evidence import EVIDENCE, pack_evidence

if TYPE_CHECKING:
    from earmark.voice.inversion.measures import Articulations

_TOGETHER = ("ee", "ee_floor", "ee_excess")
_MEASURED: tuple[Need, ...] = ("audio", "ema")


def _measured(pair: Pair) -> "Articulations":
    if isinstance(why := pair.reference.source.ema, str):
        raise Undefined(why)
    return pair.articulation


def _ee(pair: Pair) -> Score:
    comparison = _measured(pair)
    return Score(comparison.ee, details={EVIDENCE: pack_evidence(comparison)})


METRICS = (
    Metric(
        "ee",
        "Estimation Error (mm)",
        2,
        _ee,
        ("inversion",),
        _MEASURED,
        identical=None,
        details=(EVIDENCE,),
        comes_with=_TOGETHER,
    ),
    Metric(
        "ee_floor",
        "Estimation Error of the reference (mm)",
        2,
        lambda pair: Score(_measured(pair).ee_floor),
        ("inversion",),
        _MEASURED,
        comes_with=_TOGETHER,
        judges_test=False,
    ),
    Metric(
        "ee_excess",
        "Estimation Error above the reference's (mm)",
        2,
        lambda pair: Score(_measured(pair).ee_excess),
        ("inversion",),
        _MEASURED,
        comes_with=_TOGETHER,
    ),
    Metric(
        "ee_estimated",
        "Distance between estimated articulations (mm)",
        2,
        lambda pair: Score(pair.articulation.ee_estimated),
        ("inversion",),
        ("audio", "inversion"),
    ),
)
