"""Training steps, read from the names of checkpoints' folders."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,12})(?![0-9])([kK](?![a-zA-Z]))?")
_STEP_WORD = re.compile(r"steps?|ckpt|checkpoint|epochs?|ep|iters?|iterations?|updates?")
_UNIT = re.compile(r"[-_ ]?(k?hz|k?bps|ms|db|h|hours?|bits?|m|b)(?![a-z])")
_SAMPLE_RATES = {8000, 11025, 16000, 22000, 22050, 24000, 32000, 44000, 44100, 48000, 96000}
_YEARS = range(1990, 2050)
_LEAST_STEP = 1000  # smaller numbers are more likely to count systems, as in sys1 and S02


def read_steps(systems: Iterable[str]) -> dict[str, int]:
    """The step of each system whose name differs from another's only in a number that looks like one.

    >>> read_steps(["run_5000", "run_50k", "sys1", "sys2", "reference"])
    {'run_5000': 5000, 'run_50k': 50000}
    """
    series: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)  # by the text around the number
    for name in systems:
        for number in _NUMBER.finditer(name):
            around = name[: number.start()].lower(), name[number.end() :].lower()
            series[around][name] = int(number[1]) * (1000 if number[2] else 1)
    steps: dict[str, int] = {}
    for (before, after), numbers in series.items():
        if len(set(numbers.values())) > 1 and _are_steps(numbers.values(), before, after):
            steps |= numbers
    return steps


def _are_steps(numbers: Collection[int], before: str, after: str) -> bool:
    words = [*re.findall(r"[a-z]+(?=[-_=. ]?$)", before), *re.findall(r"^[-_ ]?([a-z]+)", after)]
    if any(map(_STEP_WORD.fullmatch, words)):
        return True
    if _UNIT.match(after) or "seed" in words or set(numbers) <= _SAMPLE_RATES:
        return False
    return max(numbers) >= _LEAST_STEP and not all(number in _YEARS for number in numbers)
