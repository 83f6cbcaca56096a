"""Which items a new listener gets, on which side and in what order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from earmark.methods.grouping import group_by
from earmark.methods.trials import Item

Block = list[tuple[Item, int]]  # items, with their sides, that stay together on a page


@dataclass(frozen=True)
class Tally:
    """An item, and how it has been handed out so far."""

    item: Item
    load: int = 0  # ratings given, or promised by listeners who are still at it
    lean: int = 0  # the sum of their sides


def assign(pool: Sequence[Tally], *, budget: int, rng: Random) -> list[tuple[Item, int]]:
    """Shuffled items with their sides: the controls, and an equal share of each system, least rated first."""
    controls = [tally for tally in pool if tally.item.control]
    strata: dict[tuple[str, ...], list[Tally]] = {}
    for tally in rng.sample(pool, len(pool)):  # sorting is stable, so ties fall at random
        if not tally.item.control:
            strata.setdefault(tally.item.systems, []).append(tally)
    shares = [sorted(stratum, key=lambda tally: tally.load) for stratum in strata.values()]
    if len(pool) > budget:
        room = budget - len(controls)
        shares.sort(key=lambda stratum: sum(tally.load for tally in stratum) / len(stratum))
        shares = [stratum[: max(1, room // len(shares))] for stratum in shares[:room]]
    chosen = [(tally.item, 1) for tally in controls]
    own_lean = 0
    for share in shares:
        stratum_lean = sum(tally.lean for tally in strata[share[0].item.systems])
        odd_side = -1 if (stratum_lean or own_lean or rng.choice((-1, 1))) > 0 else 1
        sides = [1] * (len(share) // 2) + [odd_side] * (len(share) % 2) + [-1] * (len(share) // 2)
        by_lean = sorted(share, key=lambda tally: tally.lean)
        chosen += [(tally.item, side) for tally, side in zip(by_lean, sides, strict=True)]
        own_lean += sum(sides)
    rng.shuffle(chosen)
    return chosen


def assign_sentences(pool: Sequence[Tally], *, count: int, rng: Random) -> list[Block]:
    """Whole sentences, least rated first, each with all its systems shuffled."""
    sentences = list(group_by(rng.sample(pool, len(pool)), lambda tally: tally.item.utterance).values())
    sentences.sort(key=_middle_load)
    chosen = [[(tally.item, 1) for tally in own] for own in sentences[:count]]
    return rng.sample(chosen, len(chosen))


def _middle_load(sentence: Sequence[Tally]) -> tuple[int, int]:
    """Drop-outs leave pages half done. Going by the extremes keeps those closer than the mean does."""
    loads = [tally.load for tally in sentence]
    return min(loads) + max(loads), min(loads)


def assign_once(pool: Sequence[Tally], *, budget: int, rng: Random) -> list[Item]:
    """No sentence twice. The systems take turns, each for its least rated sentence that is still free."""
    loads: Counter[str] = Counter()
    for tally in pool:
        loads[tally.item.utterance] += tally.load
    ranked = sorted(rng.sample(pool, len(pool)), key=lambda tally: (tally.load, loads[tally.item.utterance]))
    strata = list(group_by(ranked, lambda tally: tally.item.systems).values())
    strata.sort(key=lambda stratum: sum(tally.load for tally in stratum) / len(stratum))
    chosen: dict[str, Item] = {}
    turns = [iter(stratum) for stratum in strata]
    while turns and len(chosen) < budget:
        turn = turns.pop(0)
        if free := next((tally.item for tally in turn if tally.item.utterance not in chosen), None):
            chosen[free.utterance] = free
            turns.append(turn)
    return rng.sample(list(chosen.values()), len(chosen))


def choose_practice(pool: Sequence[Item], scored: Sequence[Item], *, count: int, rng: Random) -> list[Item]:
    """Of different systems, and where possible not among the listener's scored items."""
    taken = set(scored)
    candidates = sorted(rng.sample(pool, len(pool)), key=lambda item: (item.control, item in taken))
    first_of_system = {item.systems: item for item in reversed(candidates) if not item.control}
    varied = sorted(first_of_system.values(), key=lambda item: (item in taken, rng.random()))
    return list(dict.fromkeys([*varied, *candidates]))[:count]
