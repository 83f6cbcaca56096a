"""Trials whose right answer is known: the headphone check, gold trials and traps."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from random import Random
from typing import Any

from earmark.dsp.effects import RUINED, tones
from earmark.errors import Conflict
from earmark.methods.base import Method
from earmark.methods.running.design import CheckClip, Design
from earmark.methods.running.scales import Asked, numbered
from earmark.methods.running.trials import PROMPT, Answer, Clip, Expected, Grid, Item, Kind, Step

HEADPHONES = Asked("Which of the three tones was the quietest?", numbered(["First", "Second", "Third"]))
HEADPHONE_TRIALS, HEADPHONE_MISSES = 6, 1
TRAP = "This is an attention check. Whatever you hear, answer “{answer}”."
_SLIDER_SLACK = 0.05  # of its length: a finger is not exact


def headphone_checks(rng: Random) -> list[Step]:
    """Woods et al. (2017). Over loudspeakers the tone in antiphase cancels, and is taken for the quiet one.

    Each order is drawn afresh: were all six used, the last answers would follow from the first.
    """
    orders = rng.choices(["".join(order) for order in permutations("nqa")], k=HEADPHONE_TRIALS)
    return [
        Step(Kind.HEADPHONES, clips=[Clip("Play", "", tones(order))], expected=Expected(order.index("q") + 1))
        for order in orders
    ]


def draw_checks(
    method: Method[Any], design: Design, grid: Grid, spare: Sequence[Item], rng: Random
) -> list[Step]:
    """The experimenter's clips if there are any. Otherwise they are made from the `spare` items, in turn."""
    checks: list[Step] = []
    for kind, count, custom, make in (
        (Kind.GOLD, design.n_gold, design.gold_clips, _gold),
        (Kind.TRAP, design.n_traps, design.trapping_clips, _trap),
    ):
        shuffled = rng.sample(custom, len(custom))
        for turn in range(count):
            if custom:
                checks.append(_custom_check(kind, shuffled[turn % len(custom)], method, design))
            else:
                checks.append(make(spare[len(checks) % len(spare)], method, design, grid, rng))
    return checks


def without_check_clips(items: Sequence[Item], method: Method[Any], design: Design, grid: Grid) -> list[Item]:
    """A clip that serves in a check is not rated, unless it is the reference's. Raises for a wrong check."""
    taken = {key for key in design.check_stimuli | grid.in_checks if key[0] != grid.reference}
    for kind, custom in ((Kind.GOLD, design.gold_clips), (Kind.TRAP, design.trapping_clips)):
        for clip in custom:
            for system in clip.systems:
                if not grid.has(system, clip.utterance):
                    raise Conflict(f"the {kind} clip {system}/{clip.utterance} is not among the stimuli")
            _custom_check(kind, clip, method, design)
    return [item for item in items if not any((system, item.utterance) in taken for system in item.systems)]


def _gold(item: Item, method: Method[Any], design: Design, grid: Grid, rng: Random) -> Step:
    """Made from a person's speech if possible: the prompt, or else the reference."""
    sources = (PROMPT, grid.reference, item.systems[0])
    clean = Clip("Play", next(source for source in sources if source and grid.has(source, item.utterance)))
    text = grid.texts.get(item.utterance, "")
    gold = method.gold(clean, replace(clean, effect=RUINED), text, design, rng)
    return Step(Kind.GOLD, item.utterance, gold.clips, expected=gold.expected)


def _trap(item: Item, method: Method[Any], design: Design, grid: Grid, rng: Random) -> Step:
    """An ordinary trial, whose page says what to answer."""
    asked = method.asked(design)[0]
    answer = rng.choice(asked.values) if asked.choices else str(rng.randint(100, 999))
    expected = Expected(answer, _slack(asked), instructed=True)
    return Step(Kind.TRAP, item.utterance, method.clips(item, 1, grid, design, rng), expected=expected)


def _custom_check(kind: Kind, clip: CheckClip, method: Method[Any], design: Design) -> Step:
    usual = method.gold(Clip("Play", ""), Clip("Play", ""), "", design, Random(0))
    about, asked = f"the {kind} clip {clip.systems[0]}/{clip.utterance}", method.asked(design)[0]
    systems = clip.systems * len(usual.clips) if len(clip.systems) == 1 else clip.systems
    if len(systems) != len(usual.clips):
        raise Conflict(f"{about}: give one system, or one for each of the {len(usual.clips)} buttons")
    known: dict[str, Answer] = {str(value): value for value in asked.values}
    answer = known.get(clip.answer.lower().removesuffix(".0").lstrip("+")) if known else clip.answer
    if answer is None:
        raise Conflict(f"{about}: {clip.answer!r} is not an answer that listeners can give")
    tolerance = usual.expected.tolerance if kind == Kind.GOLD else _slack(asked)
    clips = [replace(button, system=system) for button, system in zip(usual.clips, systems, strict=True)]
    expected = Expected(answer, tolerance if clip.tolerance is None else clip.tolerance)
    return Step(kind, clip.utterance, clips, expected=expected)


def _slack(asked: Asked) -> float:
    return _SLIDER_SLACK * (asked.ends[1] - asked.ends[0]) if asked.ends and asked.input == "slider" else 0
