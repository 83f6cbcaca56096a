"""How the test ran, in sentences: the choice of pairs, the rounds, and the rule for stopping."""

from collections.abc import Sequence

from earmark.formats.names import in_order
from earmark.methods.analysing.findings import Rating
from earmark.methods.analysing.stopping import Ending
from earmark.methods.grouping import group_by
from earmark.report.question import QuestionReport, Stopping
from earmark.report.wording import listing
from earmark.stats.looks import THRESHOLDS, ratings_at
from earmark.stats.twoway import ALPHA

_WHY = {
    Ending.ANSWERED: "every pair that the test was to decide has a verdict",
    Ending.HOPELESS: "the rest of the budget is very unlikely to decide another of the pairs in question",
    Ending.SPENT: "the budget is spent",
}
_DRAWS = {
    "best": "to find the best system: the leader of one draw met the system that was the fewest standard "
    "errors behind it in a second draw",
    "ranking": "to rank the systems: the neighbours in each draw's order met",
}


def course_summary(report: QuestionReport) -> list[str]:
    lines = []
    if report.goal == "best":
        lines.append(
            "The pairs were chosen to find the best system, so the lower ranks rest on fewer answers."
        )
    if (stopping := report.stopping) is None:
        return lines
    if not stopping.looks:
        return lines if stopping.ending else [*lines, f"{_spent(report, stopping)}."]
    if stopping.ending:
        rule = f"The rule says stop: {_WHY[stopping.ending]}."
    else:
        due = ratings_at((stopping.look or 0) + 1, stopping.budget)
        rule = f"The rule says go on, to the look at {due:,} ratings."
    return [
        *lines,
        f"{_spent(report, stopping)}, which {_look(stopping)}. {rule}",
        f"A verdict needs p under {stopping.threshold:g} here, after Holm's correction. The adjusted p "
        f"and the intervals allow for the looks, so read them as usual{_but_friedman(report)}.",
    ]


def _spent(report: QuestionReport, stopping: Stopping) -> str:
    test = f"Round {report.round}" if report.round > 1 else "The test"
    return f"{test} has used {stopping.spent:,} of its budget of {stopping.budget:,} ratings"


def _look(stopping: Stopping) -> str:
    if not stopping.look:
        return f"is short of the first of {stopping.looks} looks"
    return f"reaches look {stopping.look} of {stopping.looks}"


def _but_friedman(report: QuestionReport) -> str:
    friedman = report.findings.friedman
    return "" if friedman.p is None else f"; the {friedman.test} test's p does not"


def course_methods(report: QuestionReport, kept: Sequence[Rating]) -> list[str]:
    lines = _rounds(report, kept)
    if report.goal in _DRAWS:
        lines.append(
            f"Each listener's pairs were chosen by Thompson sampling, {_DRAWS[report.goal]}. The systems' "
            "levels were drawn from a widened normal approximation to a joint model of the answers so far, "
            "and a small share of the trials went to the least-rated pairs."
        )
    if report.stopping:
        lines += _stopping(report, report.stopping, grew=any(r.round < report.round for r in kept))
    return lines


def _rounds(report: QuestionReport, kept: Sequence[Rating]) -> list[str]:
    rounds = group_by(kept, lambda rating: rating.round)
    if len(rounds) < 2:
        return [f"This is round {report.round} of the test, analysed on its own."] if report.round > 1 else []
    seen: set[str] = set()
    joined = []
    for number in sorted(rounds):
        systems = {system for rating in rounds[number] for system in rating.systems}
        if seen and systems - seen:
            joined.append(f"{listing(in_order(systems - seen))} joined in round {number}")
        seen |= systems
    added = f": {'; '.join(joined)}" if joined else ""
    lines = [f"The answers come from {len(rounds)} rounds, which were analysed together{added}."]
    return (
        [*lines, "Pairs with a new system were favoured."]
        if joined and report.findings.preferences
        else lines
    )


def _stopping(report: QuestionReport, stopping: Stopping, *, grew: bool) -> list[str]:
    budget = (
        f"The budget was {stopping.budget:,} ratings{' a round' if report.round > 1 else ''}, "
        "from listeners who finished and passed the checks"
    )
    if not stopping.looks:
        return [f"{budget}; {stopping.spent:,} were collected."]
    question = "the top system differed from every rival" if report.goal == "best" else "every pair differed"
    among = ", counting only pairs with a new system" if grew else ""
    thresholds = listing([f"{threshold:g}" for threshold in THRESHOLDS])
    outcome = f"said stop, as {_WHY[stopping.ending]}" if stopping.ending else "had not yet said stop"
    return [
        f"{budget}, with {stopping.looks} evenly spaced looks at thresholds of {thresholds} for the "
        f"Holm-corrected p, which keep false verdicts at about {100 * ALPHA:g} % over all looks.",
        f"The rule was to stop once {question}{among}, or once predictive power gave little hope of another "
        "such verdict.",
        f"The analysis is at {stopping.spent:,} such ratings, which {_look(stopping)}. The rule {outcome}.",
        f"Adjusted p-values were multiplied by {ALPHA:g}/{stopping.threshold:g}, and intervals are repeated "
        f"95 % intervals (each at {100 * (1 - stopping.threshold):g} %), so both allow for the looks"
        f"{_but_friedman(report)}.",
    ]
