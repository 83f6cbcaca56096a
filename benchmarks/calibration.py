"""How often 95 % intervals hold the truth, and equal systems are called different, on simulated tests.

python -m benchmarks.calibration [RUNS]
"""

import sys
from itertools import combinations

import numpy as np
from scipy import stats

from benchmarks.simulation import SPREADS, Layout, ratings, votes
from earmark.stats.pairwise.worths import bradley_terry
from earmark.stats.significance import binomial_p
from earmark.stats.twoway import TwoWay, usual_interval

LAYOUTS = [
    Layout("crossed", 15, 24, 2),
    Layout("crossed", 20, 10, 4),
    Layout("crossed", 8, 5, 3),
    Layout("latin", 24, 24, 4),
    Layout("latin", 100, 20, 4),
    Layout("crowd", 120, 40, 8),
    Layout("crowd", 40, 12, 4),
    Layout("crossed", 5, 40, 2),
    Layout("crossed", 60, 4, 2),
    Layout("separate panels", 20, 12, 2),
    Layout("separate sentences", 20, 12, 3),
    Layout("uneven crowd", 60, 100, 4),
]
ONE_SENTENCE = Layout("crossed", 13, 1, 28)  # a dozen votes on each of many pairs
_LEAD, _UNDECIDED = 0.3, 0.3


def calibrate_ratings(layout, runs):
    """The usual and Earmark's coverage and false differences; then any false difference after Holm."""
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(runs):
        rating, system, *_ = test = ratings(layout, rng)
        model, (first, second) = TwoWay(*test), (rating[np.equal(system, own)] for own in (0, 1))
        p_values = [model.difference(*pair).p or 1 for pair in combinations(sorted(set(system)), 2)]
        mean = model.mean(0)
        outcomes.append(
            (
                _holds(*usual_interval(first), 3),
                _holds(mean.ci_low, mean.ci_high, 3),
                stats.mannwhitneyu(first, second).pvalue < 0.05,
                p_values[0] < 0.05,
                min(p_values) * len(p_values) < 0.05,
            )
        )
    return np.mean(outcomes, axis=0)


def calibrate_votes(layout, runs):
    """For preferences: coverage of a true lead, then false ones by the binomial test and Earmark's."""
    rng, outcomes = np.random.default_rng(0), []
    spread = np.linalg.norm(
        [SPREADS["taste"], SPREADS["stimulus"] * (layout.sentences > 1), SPREADS["noise"]]
    )
    truth = stats.norm.cdf(_LEAD - _UNDECIDED, scale=spread) - stats.norm.cdf(
        -_LEAD - _UNDECIDED, scale=spread
    )
    for run in range(runs):
        leaning = TwoWay(*votes(layout, rng, lead=_LEAD, undecided=_UNDECIDED)).mean(0, signed=True)
        vote, pair, *_ = test = votes(
            layout, rng, undecided=_UNDECIDED * (run % 2)
        )  # half are forced choices
        model, own = TwoWay(*test), vote[np.equal(pair, 0)]
        p_values = [model.mean(one, signed=True).p or 1 for one in sorted(set(pair))]
        outcomes.append(
            (
                _holds(leaning.ci_low, leaning.ci_high, truth),
                binomial_p(sum(own > 0), sum(own != 0)) < 0.05,
                p_values[0] < 0.05,
                min(p_values) * len(p_values) < 0.05,
            )
        )
    return np.mean(outcomes, axis=0)


def calibrate_worths(layout, runs):
    """Coverage of a Bradley-Terry worth among equal systems: the fewest whose pairs fill the layout."""
    rng, held = np.random.default_rng(0), []
    pairs = sorted(combinations("abcdefgh", 2), key=max)[: layout.systems]
    for _ in range(runs):
        vote, pair, listener, sentence = votes(layout, rng)
        worths = bradley_terry([pairs[at] for at in pair], vote, listener, sentence)
        own = next(worth for worth in worths if worth.system == "a")
        held += [_holds(own.ci_low, own.ci_high, 1 / len(worths))] * (own.ci_low is not None)
    return np.mean(held)


def _holds(low, high, truth):
    return low is not None and low <= truth <= high


def _print_table(headings, rows):
    print("| " + " | ".join(["design", *headings]) + " |\n" + "|---" * (1 + len(headings)) + "|")
    for layout, shares in rows:
        size = f"{layout.kind}, {layout.listeners} × {layout.sentences} × {layout.systems}"
        print("| " + " | ".join([size, *(f"{100 * share:.1f}" for share in shares)]) + " |", flush=True)
    print()


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2000
    _print_table(
        ["usual interval", "Earmark's", "false by Mann-Whitney", "false by Earmark", "any pair false"],
        ((layout, calibrate_ratings(layout, runs)) for layout in LAYOUTS),
    )
    _print_table(
        [
            "Earmark's interval",
            "false by binomial",
            "false by Earmark",
            "any pair false",
            "Bradley-Terry interval",
        ],
        (
            (layout, [*calibrate_votes(layout, runs), calibrate_worths(layout, runs // 2)])
            for layout in [*LAYOUTS, ONE_SENTENCE]
        ),
    )
