"""Which items a new listener gets, on which side and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from earmark.methods.trials import Item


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


def choose_practice(pool: Sequence[Item], scored: Sequence[Item], *, count: int, rng: Random) -> list[Item]:
    """Of different systems, and where possible not among the listener's scored items."""
    taken = set(scored)
    candidates = sorted(rng.sample(pool, len(pool)), key=lambda item: (item.control, item in taken))
    first_of_system = {item.systems: item for item in reversed(candidates) if not item.control}
    varied = sorted(first_of_system.values(), key=lambda item: (item in taken, rng.random()))
    return list(dict.fromkeys([*varied, *candidates]))[:count]
