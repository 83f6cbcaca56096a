"""Which items a new listener gets, on which side and in what order."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from earmark.methods.running.pool import Pool, Stratum
from earmark.methods.running.steering import steered
from earmark.methods.running.trials import Item

Block = list[tuple[Item, int]]  # items, with their sides, that stay together on a page


def assign(pool: Pool, *, budget: int, rng: Random) -> list[tuple[Item, int]]:
    """Shuffled items with their sides: the controls, and a share of each system, least rated first."""
    room = budget - len(pool.controls)
    each = room if pool.n_items <= budget else max(1, room // pool.n_strata)
    equal = ((stratum, each) for stratum in islice(pool.strata(rng), room))
    chosen = [(item, 1) for item in pool.controls]
    listener_lean = 0
    for stratum, count in steered(pool, room, rng).items() if pool.wanted or pool.favoured else equal:
        share = stratum.least_rated(count, rng)
        odd_side = -1 if (stratum.lean or listener_lean or rng.choice((-1, 1))) > 0 else 1
        half, odd = divmod(len(share), 2)
        middle = [odd_side] if odd else []
        sides = [1] * half + middle + [-1] * half
        by_lean = sorted(share, key=lambda tally: tally.lean)
        chosen += [(tally.item, side) for tally, side in zip(by_lean, sides, strict=True)]
        listener_lean += sum(sides)
    rng.shuffle(chosen)
    return chosen


def assign_sentences(pool: Pool, *, count: int, rng: Random) -> list[Block]:
    """Whole sentences, least rated first, each with all its systems shuffled."""
    chosen = [
        [(item, 1) for item in rng.sample(items, len(items))] for items in islice(pool.sentences(rng), count)
    ]
    return rng.sample(chosen, len(chosen))


def assign_once(pool: Pool, *, budget: int, rng: Random) -> list[Item]:
    """No sentence twice. The systems take turns, each for its least rated sentence that is still free."""

    def candidates(stratum: Stratum) -> Iterator[Item]:
        """Twice the budget is enough: the other systems take at most `budget` sentences."""
        shortlist = stratum.least_rated(2 * budget, rng)
        shortlist.sort(key=lambda tally: (tally.load, pool.sentence_loads[tally.item.utterance]))
        return (tally.item for tally in shortlist)

    chosen: dict[str, Item] = {}
    first_turns, later_turns = map(candidates, pool.strata(rng)), deque[Iterator[Item]]()
    while len(chosen) < budget:
        if (turn := next(first_turns, None)) is None:
            if not later_turns:
                break
            turn = later_turns.popleft()
        if free := next((item for item in turn if item.utterance not in chosen), None):
            chosen[free.utterance] = free
            later_turns.append(turn)
    return rng.sample(list(chosen.values()), len(chosen))


def choose_practice(pool: Sequence[Item], scored: Sequence[Item], *, count: int, rng: Random) -> list[Item]:
    """Of different systems, and where possible not among the listener's scored items."""
    taken = set(scored)
    candidates = sorted(rng.sample(pool, len(pool)), key=lambda item: (item.control, item in taken))
    first_of_system = {item.systems: item for item in reversed(candidates) if not item.control}
    varied = sorted(first_of_system.values(), key=lambda item: (item in taken, rng.random()))
    return list(dict.fromkeys([*varied, *candidates]))[:count]
