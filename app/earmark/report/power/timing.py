"""How long a listener takes: by the seconds that were measured, or else by the length of the clips."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean, median
from typing import Any, Literal, NamedTuple

from earmark.dsp.effects import TONES_SECONDS
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.methods.running.attention import HEADPHONE_TRIALS
from earmark.methods.running.dealing import Dealing
from earmark.methods.running.design import Design
from earmark.methods.running.trials import Grid, Item

# In seconds. The first two are checked against real tests in checks/real_data/test_planned_time.py.
TYPICAL_CLIP = 6
_TO_ANSWER = 5  # with any replay
_TO_TYPE = 2  # for each second of speech
_CONSENT, _INSTRUCTIONS, _SURVEY_QUESTION = 60, 60, 10

_FEWEST_TIMED = 3  # listeners
_BREAK = 5  # times the median. Beyond that the listener was away
_SAMPLED = 200  # items


class Timed(NamedTuple):
    """An answer, and the seconds from its trial's first sound until it was given."""

    listener: Hashable
    page: Hashable  # the same for trials whose clocks run together, as in MUSHRA
    trial: Hashable  # the same for the questions about one stimulus
    seconds: float


@dataclass(frozen=True)
class Timing:
    trial_seconds: float
    other_seconds: float  # of each listener, for all that is no trial of this test
    source: Literal["measured", "clips", "assumed"]
    clip_seconds: float | None = None  # if assumed

    def minutes(self, trials: float) -> float:
        return (self.other_seconds + trials * self.trial_seconds) / 60


def measured_seconds(answers: Iterable[Timed]) -> float | None:
    """A trial's mean, or None if too few listeners were timed."""
    timed = [answer for answer in answers if answer.seconds > 0]
    if len({answer.listener for answer in timed}) < _FEWEST_TIMED:
        return None
    pages = group_by(timed, lambda answer: (answer.listener, answer.page)).values()
    each = [max(a.seconds for a in page) / len({a.trial for a in page}) for page in pages]
    longest = _BREAK * median(each)
    return fmean(min(seconds, longest) for seconds in each)


def estimated_seconds(
    method: Method[Any],
    design: Design,
    grid: Grid,
    items: Sequence[Item],
    length: Callable[[str, str], float],
) -> float:
    """Of a trial. `length` gives a clip's seconds from its system and utterance."""
    rng, on_a_page = Random(0), len(items) / len({item.utterance for item in items})
    sounding = fmean(
        sum(
            length(clip.system, clip.utterance or item.utterance) / (on_a_page if clip.shared else 1)
            for clip in method.clips(item, 1, grid, design, rng)
        )
        for item in rng.sample(items, min(len(items), _SAMPLED))
    )
    typing = 0 if method.choices(design) else _TO_TYPE * sounding
    return sounding + typing + _TO_ANSWER * max(1, len(design.questions))


def imagined_timing(dealing: Dealing, questions: int, clip: float | None, measured: float | None) -> Timing:
    """Of a test that does not exist yet. A length that the user gives counts before a pilot's seconds."""
    other = opening_seconds(dealing.design)
    if measured and not clip:
        return Timing(measured, other, "measured")
    clip = clip or TYPICAL_CLIP
    names = [str(at) for at in range(dealing.systems)]
    grid = Grid(dict.fromkeys(names, frozenset("u")), reference=names[0])
    items = grid.single(names) if dealing.method.compares_means else [Item((names[0], names[1]), "u")]
    seconds = estimated_seconds(dealing.method, dealing.design, grid, items, lambda *_: clip)
    return Timing(seconds + _TO_ANSWER * (questions - 1), other, "assumed", clip)


def opening_seconds(design: Design, tests: int = 1) -> float:
    """Consent and volume, questionnaires, the headphone check, and each test's instructions."""
    headphones = HEADPHONE_TRIALS * (TONES_SECONDS + _TO_ANSWER) if design.headphone_check else 0
    return (
        _CONSENT + _SURVEY_QUESTION * len(design.before + design.after) + headphones + _INSTRUCTIONS * tests
    )
