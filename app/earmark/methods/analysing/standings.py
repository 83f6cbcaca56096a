"""The figures and verdicts of a paired test, from one model of all its answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from earmark.formats.names import in_order
from earmark.methods.analysing.findings import JointModel, Procedure, Rating, within
from earmark.stats.pairwise.joint import MISFIT, Joint
from earmark.stats.twoway import Estimate

AT_ZERO = Estimate(0.0, None, None, None, "the anchor is 0 by definition")
NOT_TRANSITIVE = "the preferences are not transitive enough for one scale to explain them"


@dataclass(frozen=True)
class Standings:
    means: Mapping[str, Estimate]
    differences: Mapping[tuple[str, str], Estimate]
    joint_model: JointModel | None
    leads: Callable[[str, str], float] | None = None  # of one system over another, by the model


def columns_of(ratings: Sequence[Rating]) -> tuple[list[tuple[str, ...]], list[float], list[str], list[str]]:
    return (
        [r.systems for r in ratings],
        [r.value for r in ratings],
        [r.listener for r in ratings],
        [r.utterance for r in ratings],
    )


def stand_together(
    ratings: Sequence[Rating],
    own: Mapping[tuple[str, str], Estimate],
    anchor: str | None,
    procedure: Procedure,
    *,
    graded: bool,
) -> Standings:
    """If the model does not fit, the differences are each pair's `own`. Raises `Undefined` without one."""
    model = Joint(*columns_of(ratings), graded=graded, alpha=procedure.alpha)
    systems = in_order(system for pair in own for system in pair)

    def mean(system: str) -> Estimate:
        if anchor is None:
            return model.mean(system)
        return AT_ZERO if system == anchor else model.difference(system, anchor)

    means, misfit = {system: within(mean(system), *procedure.scale) for system in systems}, model.misfit()
    if misfit.p is not None and misfit.p < MISFIT:
        return Standings(means, own, JointModel(False, NOT_TRANSITIVE, misfit.df, misfit.p), model.lead)
    differences = {
        pair: within(model.difference(*pair), *procedure.scale) for pair in combinations(systems, 2)
    }
    return Standings(means, differences, JointModel(True, None, misfit.df, misfit.p), model.lead)
