"""Quality control: what speaks against a listener, by the rules that the experimenter turned on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from earmark.methods.base import Method
from earmark.methods.running.attention import HEADPHONE_MISSES, HEADPHONE_TRIALS
from earmark.methods.running.design import Design
from earmark.methods.running.trials import Answer, Expected, Kind
from earmark.stats.significance import binomial_p

RULE_SETTINGS = frozenset({"failures_allowed", "flag_fast", "min_seconds", "flag_same", "flag_side"})
_FEWEST = 8  # answers, before a habit can be told from chance
_ONE_SIDED, _CHANCE = 0.9, 0.01
_CLOCK_SLACK = 0.9  # a browser starts its clock a little after the sound


@dataclass(frozen=True)
class Answered:
    kind: str
    answer: Answer
    expected: Expected | None
    seconds: float
    audio_seconds: float
    part: int


def rule(design: Design) -> str | None:
    """Completes "Listeners were kept who ...". None if quality control is off."""
    checks = design.n_gold + design.n_traps
    allowed = f"at most {design.failures_allowed}" if design.failures_allowed else "none"
    rules = [
        design.headphone_check and "passed a headphone check",
        checks and f"failed {allowed} of the gold and trapping trials ({checks} each)",
        design.flag_fast and "did not answer too fast",
        design.flag_same and "did not always give the same answer",
        design.flag_side and "did not keep to one side",
    ]
    return ", ".join(text for text in rules if isinstance(text, str)) or None


def faults(method: Method[Any], design: Design, answers: Sequence[Answered]) -> list[str]:
    scored = [one for one in answers if one.kind == Kind.SCORED]
    found = [
        headphone_fault(method, answers),
        _check_fault(method, design, answers),
        design.flag_fast and _haste(scored, design),
        design.flag_same and _monotony(scored),
        design.flag_side and _one_side([method.favoured_side(one.answer) for one in scored if not one.part]),
    ]
    return [fault for fault in found if isinstance(fault, str)]


def headphone_fault(method: Method[Any], answers: Sequence[Answered]) -> str | None:
    """Only once all are answered, so that the end of the test does not tell which one was wrong."""
    passed = [passes(method, one) for one in answers if one.kind == Kind.HEADPHONES]
    if len(passed) < HEADPHONE_TRIALS or passed.count(False) <= HEADPHONE_MISSES:
        return None
    return f"failed the headphone check, with {sum(passed)} of {len(passed)} right"


def passes(method: Method[Any], check: Answered) -> bool:
    return check.expected is None or method.meets(check.answer, check.expected)


def _check_fault(method: Method[Any], design: Design, answers: Sequence[Answered]) -> str | None:
    passed = {
        name: [passes(method, one) for one in answers if one.kind == kind and one.expected]
        for kind, name in ((Kind.GOLD, "gold"), (Kind.TRAP, "trapping"))
    }
    if sum(results.count(False) for results in passed.values()) <= design.failures_allowed:
        return None
    failed = (
        f"{results.count(False)} of {len(results)} {name}"
        for name, results in passed.items()
        if not all(results)
    )
    return f"failed {' and '.join(failed)} trials"


def _haste(scored: Sequence[Answered], design: Design) -> str | None:
    # Later questions about a stimulus need no new hearing.
    fast = [a.seconds < max(design.min_seconds, _CLOCK_SLACK * a.audio_seconds) for a in scored if not a.part]
    return f"answered too fast on {sum(fast)} of {len(fast)} trials" if sum(fast) > len(fast) / 2 else None


def _monotony(scored: Sequence[Answered]) -> str | None:
    same = len(scored) >= _FEWEST and len({(a.part, a.answer) for a in scored}) == len(
        {a.part for a in scored}
    )
    return "always gave the same answer" if same else None


def _one_side(sides: Sequence[int]) -> str | None:
    first, second = sides.count(1), sides.count(-1)
    most, decided = max(first, second), first + second
    if decided < _FEWEST or most < _ONE_SIDED * decided or binomial_p(most, decided) >= _CHANCE:
        return None
    return f"chose side {'A' if first > second else 'B'} on {most} of {decided} trials"
