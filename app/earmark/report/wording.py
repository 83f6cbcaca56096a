"""Figures and verdicts in words."""

import re
from collections.abc import Sequence

from earmark.methods.analysing.findings import Comparison, Discrimination, Findings

MISSING = "–"


def printable(text: str) -> str:
    """A control character in a name would break an SVG file, or command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text)


def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z.{digits}f}"


def interval(low: float | None, high: float | None, digits: int = 2) -> str:
    return MISSING if low is None else f"{number(low, digits)} to {number(high, digits)}"


def p_value(p: float | None) -> str:
    return MISSING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_is(p: float | None) -> str:
    shown = p_value(p)
    return f"p {shown.replace('<', '< ')}" if "<" in shown else f"p = {shown}"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{100 * share:.0f} %"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], most: int = 6) -> str:
    """a, b and c."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def measure_in_words(findings: Findings) -> str:
    """For the middle of a sentence, where the unit follows the figure."""
    return findings.measure.lower().removesuffix(f" ({findings.terms.unit.strip()})")


def verdict(test: Comparison | Discrimination, findings: Findings) -> str:
    if test.significant is None:
        return "no verdict"
    if not test.significant:
        return "cannot be told apart"
    if isinstance(test, Discrimination):
        return "can be told apart"
    return findings.terms.a_above if test.difference > 0 else findings.terms.b_above
