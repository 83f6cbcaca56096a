"""Whether a test that may stop early has its answer, or cannot get one."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import combinations

from earmark.methods.analysing.findings import Comparison, Discrimination, Findings, Procedure, Rating
from earmark.stats.looks import LOOKS, chance_of_verdict

_HOPELESS = 0.05  # further verdicts that the rest of the budget can be expected to bring


class Ending(StrEnum):
    """The values are stored."""

    ANSWERED = "answered"
    HOPELESS = "hopeless"  # the rest of the budget is very unlikely to bring another verdict
    SPENT = "spent"


def ending(findings: Findings, ratings: Sequence[Rating], procedure: Procedure) -> Ending | None:
    """At the look that these ratings have reached. None: the test should go on."""
    if not procedure.look:
        return None
    every: list[Comparison | Discrimination] = [*findings.comparisons, *findings.discriminations]
    tests = {frozenset((test.a, test.b)): test for test in every}
    asked = [tests.get(pair) for pair in _question(findings, ratings, procedure)]
    undecided = [test.p if test else None for test in asked if not (test and test.significant)]
    if asked and not undecided:
        return Ending.ANSWERED
    if procedure.look == LOOKS:
        return Ending.SPENT
    family = sum(not test.significant for test in every)
    hope = sum(1 if p is None else chance_of_verdict(p, procedure.look, family) for p in undecided)
    return Ending.HOPELESS if asked and hope < _HOPELESS else None


def _question(findings: Findings, ratings: Sequence[Rating], procedure: Procedure) -> list[frozenset[str]]:
    """The pairs that the test is to decide. In a later round, only those with a system that is new."""
    order = [one.system for one in findings.ranking]
    pairs: Iterable[tuple[str, str]] = combinations(order, 2)
    if findings.discriminations:
        pairs = ((test.a, test.b) for test in findings.discriminations)
    elif procedure.goal == "best":
        rivals = [system for system in order if system != procedure.reference]
        pairs = ((rivals[0], other) for other in rivals[1:]) if rivals[1:] else pairs
    older = {system for rating in ratings if rating.round < procedure.round for system in rating.systems}
    return [frozenset(pair) for pair in pairs if not older.issuperset(pair)]
