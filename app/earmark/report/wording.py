"""Figures and verdicts in words, shared by the HTML and the terminal."""

from earmark.methods.findings import Comparison, Discrimination
from earmark.report.model import Report

MISSING = "–"
_MOST_LISTED = 6


def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z.{digits}f}"


def interval(low: float | None, high: float | None, digits: int = 2) -> str:
    return MISSING if low is None else f"{number(low, digits)} to {number(high, digits)}"


def p_value(p: float | None) -> str:
    return MISSING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{100 * share:.0f} %"


def verdict(test: Comparison | Discrimination) -> str:
    if test.significant is None:
        return "no verdict"
    if not test.significant:
        return "cannot be told apart"
    if isinstance(test, Discrimination):
        return "can be told apart"
    return "A is higher" if test.difference > 0 else "B is higher"


def friedman_sentence(report: Report) -> str:
    result = report.findings.friedman
    if result.chi2 is None:
        return f"No {result.test} test: {result.reason}."
    w = f"Kendall's W = {number(result.kendall_w)}" if result.kendall_w is not None else result.reason
    return f"{result.test} test: χ² = {result.chi2:.2f}, df = {result.df}, p {_is(result.p)}; {w}."


def side_sentence(report: Report) -> str | None:
    if (bias := report.findings.side_bias) is None:
        return None
    test = "too few or too alike to test" if bias.p is None else f"p {_is(bias.p)}"
    return (
        f"Side bias: the clip labelled A was chosen {bias.n_first} times and B {bias.n_second} times; {test}."
    )


def _is(p: float | None) -> str:
    shown = p_value(p)
    return shown.replace("<", "< ") if "<" in shown else f"= {shown}"


def screening_sentence(report: Report) -> str:
    screening, total = report.screening, len(report.listeners)
    if not screening.applied:
        return "Screening was turned off."
    if not screening.n_excluded:
        return "No listener was excluded."
    changed = "; ".join(" and ".join(pair) for pair in screening.changed_verdicts)
    effect = f"changes the verdict on: {changed}" if changed else "changes no verdict"
    return f"Screening excluded {screening.n_excluded} of {total} listeners. Putting them back {effect}."


def headlines(report: Report) -> list[str]:
    """The answer in a few sentences."""
    tests: list[Comparison | Discrimination] = [
        *report.findings.comparisons,
        *report.findings.discriminations,
    ]
    lines = []
    if judged := [test for test in tests if test.significant is not None]:
        alike = [f"{test.a} and {test.b}" for test in judged if not test.significant]
        lines.append(f"Pairs of systems that differ: {len(judged) - len(alike)} of {len(tests)}.")
        if 0 < len(alike) <= _MOST_LISTED:
            lines.append(f"These ratings cannot tell apart: {'; '.join(alike)}.")
    elif tests:
        lines.append(f"No verdict is possible ({tests[0].reason}).")
    overall = [
        c for c in report.correlations if c.level == "stimulus" and c.group is None and c.pearson is not None
    ]
    if overall:
        best = max(overall, key=lambda correlation: abs(correlation.pearson or 0))
        spread = f", 95 % interval {interval(best.ci_low, best.ci_high)}" if best.ci_low is not None else ""
        sign = " Its sign is the opposite of the one expected." if best.sign_as_expected is False else ""
        lines.append(
            f"The metric with the strongest correlation per stimulus is {best.metric}: "
            f"r = {number(best.pearson)}{spread}, n = {best.n}.{sign}"
        )
    return lines
