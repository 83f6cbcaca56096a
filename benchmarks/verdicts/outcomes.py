"""What many runs of one setting come to."""

from dataclasses import dataclass
from statistics import fmean, median

from benchmarks.verdicts.crowd import Run
from earmark.methods.analysing.findings import corrected
from earmark.stats.twoway import ALPHA


@dataclass(frozen=True)
class Outcome:
    """The first two are medians. The others are shares, on average over the runs."""

    separated: float  # pairs with a right verdict
    separated_alone: float  # by their own votes
    power: float  # of all pairs, those with a right verdict
    winner: float  # the truly best system is ranked first
    winner_shown: float  # and is alone in the first tier
    misordered: float  # pairs that the ranking has the wrong way round
    false: float  # the last report has a verdict that is wrong
    ever_false: float  # the report of any round has
    differences_held: float  # by their intervals
    figures_held: float
    ranks_held: float  # all at once
    fell_back: float
    spent: float  # of the last round's budget
    for_the_new: float  # of its votes


def measure(setting, runs, first_seed=0):
    rows = [_outcome(Run(setting, seed)) for seed in range(first_seed, first_seed + runs)]
    separated, alone, *shares = zip(*rows, strict=True)
    return Outcome(median(separated), median(alone), *map(fmean, shares))


def _outcome(run):
    setting, findings = run.setting, run.reports[-1]
    truth, order = setting.truth, [one.system for one in findings.ranking]
    best = max(truth, key=truth.get)
    right = sum(truth[better] > truth[worse] for better, worse in findings.wins())
    false = [any(truth[better] <= truth[worse] for better, worse in one.wins()) for one in run.reports]
    latest = run.ratings[-run.spent[-1] :]
    new = {*[*truth][len(truth) - setting.added :]}
    return (
        right,
        _separated_alone(findings),
        right / len(setting.differences),
        order[0] == best,
        [one.system for one in findings.ranking if one.tier == 1] == [best],
        fmean((truth[a] - truth[b]) * (order.index(b) - order.index(a)) < 0 for a, b in setting.differences),
        false[-1],
        any(false),
        _held((c.ci_low, c.ci_high, setting.differences[c.a, c.b]) for c in findings.comparisons),
        _held((s.ci_low, s.ci_high, setting.figures[s.system]) for s in findings.systems),
        all(_holds_rank(one, truth) for one in findings.ranking),
        bool(findings.joint_model and not findings.joint_model.used),
        run.spent[-1] / setting.budget,
        fmean(not new.isdisjoint(rating.systems) for rating in latest),
    )


def _separated_alone(findings):
    adjusted = corrected([one.p for one in findings.preferences], ALPHA)
    return sum(p is not None and p < ALPHA for p in adjusted)


def _held(intervals):
    """Of those that were given."""
    return fmean(low - 1e-9 <= true <= high + 1e-9 for low, high, true in intervals if low is not None)


def _holds_rank(rank, truth):
    """Equal systems can stand in any order, so the interval must hold all their places."""
    own = truth[rank.system]
    above, level = sum(mean > own for mean in truth.values()), sum(mean >= own for mean in truth.values())
    return rank.rank_low <= above + 1 and level <= rank.rank_high
