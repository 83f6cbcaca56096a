"""Estimation Error, in mm: how far the articulation inferred from the test's sound is from the measured one.

Most of it is the inverter's error. So it always comes with its floor, which is the score of the reference's
sound, and with the excess over that floor.
Without measured EMA there is only the distance between the two estimates.
"""

from functools import partial
from typing import TYPE_CHECKING

from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.pair import Pair
from earmark.metrics.reference.ee_evidence import EVIDENCE, pack_evidence

if TYPE_CHECKING:
    from earmark.voice.inversion.measures import Articulations


def _measured(pair: Pair) -> "Articulations":
    if isinstance(why := pair.reference.source.ema, str):
        raise Undefined(why)
    return pair.articulation


def _ee(pair: Pair) -> Score:
    comparison = _measured(pair)
    return Score(comparison.ee, details={EVIDENCE: pack_evidence(comparison)})


def _floor(pair: Pair) -> Score:
    return Score(_measured(pair).ee_floor)


def _excess(pair: Pair) -> Score:
    return Score(_measured(pair).ee_excess)


def _estimated(pair: Pair) -> Score:
    return Score(pair.articulation.ee_estimated)


_metric = partial(Metric, version=2, settings=("inversion",), needs=("audio", "inversion"))
_with_ema = partial(_metric, needs=("audio", "ema"), comes_with=("ee", "ee_floor", "ee_excess"))

METRICS = (
    _with_ema("ee", "Estimation Error (mm)", compute=_ee, identical=None, details=(EVIDENCE,)),
    _with_ema("ee_floor", "Estimation Error of the reference (mm)", compute=_floor, judges_test=False),
    _with_ema("ee_excess", "Estimation Error above the reference's (mm)", compute=_excess),
    _metric("ee_estimated", "Distance between estimated articulations (mm)", compute=_estimated),
)
