"""How a listener's trials are shared among the pairs, when a goal or a new system favours some of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from random import Random

import numpy as np

from earmark.formats.names import in_order
from earmark.methods.running.pool import Pool, Shares, Stratum
from earmark.stats.pairwise.choosing import Goal, wanted_pairs
from earmark.stats.pairwise.scales import Answers

_FOR_THE_NEW = 0.75  # of the trials, for the pairs with a system that was added
_FOR_THE_LEAST_RATED = 0.1  # whatever the goal, so that an unlucky system can come back


def choose_shares(
    systems: Iterable[str],
    votes: Mapping[tuple[str, str, float], int],
    *,
    goal: Goal,
    graded: bool,
    reference: str | None,
) -> Shares:
    """For `Pool.steer`. `votes`: how often each first system had each lead over each second system."""
    if not votes:
        return {}
    names = in_order(systems)
    index, times = {name: at for at, name in enumerate(names)}, list(votes.values())
    sides = np.repeat([(index[first], index[second]) for first, second, _ in votes], times, axis=0)
    answers = Answers(sides, np.repeat([float(lead) for *_, lead in votes], times), len(names), graded)
    wanted = wanted_pairs(answers, goal, [index[name] for name in names if name != reference])
    return {(names[a], names[b]): count for (a, b), count in sorted(wanted.items())}


def steered(pool: Pool, room: int, rng: Random) -> Counter[Stratum]:
    """How many trials a listener gets of each pair."""
    if not pool.favoured:
        return _share_out(pool, lambda _: True, pool.strata(rng), room, rng)
    least_rated = sorted(rng.sample(pool.favoured, len(pool.favoured)), key=lambda one: one.mean_load)
    new = _share_out(pool, pool.is_new, least_rated, round(room * _FOR_THE_NEW), rng)
    # With few new items, the listener gets fewer of the old ones too.
    room = min(room - new.total(), int(new.total() / _FOR_THE_NEW) - new.total())
    older = (stratum for stratum in pool.strata(rng) if not pool.is_new(stratum))
    return new + _share_out(pool, lambda stratum: not pool.is_new(stratum), older, room, rng)


def _share_out(
    pool: Pool, belongs: Callable[[Stratum], bool], least_rated: Iterable[Stratum], room: int, rng: Random
) -> Counter[Stratum]:
    """Among one group of pairs. Nobody gets an item twice, so a pair can be full."""
    counts: Counter[Stratum] = Counter()
    weights = {stratum: share for stratum, share in pool.wanted if belongs(stratum)}
    chosen = int(room * (1 - _FOR_THE_LEAST_RATED) + rng.random())
    while weights and counts.total() < chosen:
        for stratum in _spread(weights, chosen - counts.total(), rng):
            counts[stratum] = min(counts[stratum] + 1, stratum.size)
        weights = {stratum: share for stratum, share in weights.items() if counts[stratum] < stratum.size}
    turns: Sequence[Stratum] = list(islice(least_rated, room))
    while turns := [one for one in turns if counts[one] < one.size][: room - counts.total()]:
        counts.update(turns)
    return counts


def _spread(weights: Mapping[Stratum, int], count: int, rng: Random) -> Iterator[Stratum]:
    """Systematic sampling: each gets its share of `count`, rounded up or down by chance."""
    strata = rng.sample(list(weights), len(weights))
    ends = np.cumsum([weights[stratum] for stratum in strata])
    points = (np.arange(count) + rng.random()) * ends[-1] / count
    return (strata[at] for at in np.searchsorted(ends, points))
