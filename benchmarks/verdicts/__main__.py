"""What the joint model, choosing, stopping and growing gain, and whether the error rates hold.

python -m benchmarks.verdicts DATA/ratings [--runs 1000] [--part errors]

It exits with 1 if a target is missed.
"""

import argparse
import csv
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import optimize

from benchmarks.verdicts.crowd import Setting
from benchmarks.verdicts.outcomes import measure
from earmark.methods import find_method
from earmark.report.power.plan import Goal, make_plan

BEST, RANKING, STOP = {"goal": "best"}, {"goal": "ranking"}, {"stop_early": True}
SPREAD_EVENLY = tuple(np.linspace(2, 4.2, 12))


class Truths(NamedTuple):
    """Systems' mean ratings in real tests, without the recordings."""

    blizzard: tuple[float, ...]
    vcc: tuple[float, ...]  # the task within one language. Its team34 is recordings

    @classmethod
    def read(cls, folder):
        blizzard = _means(folder / "blizzard_lab.csv", "score")
        vcc = _means(folder / "vcc2020_naturalness.csv", "rating")
        return cls(
            tuple(mean for system, mean in blizzard.items() if system != "S01"),
            tuple(
                mean for system, mean in vcc.items() if system.endswith("_intra") and "team34" not in system
            ),
        )


def _means(path, column):
    ratings = defaultdict(list)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            ratings[row["system"]].append(float(row[column]))
    return {system: fmean(ratings[system]) for system in sorted(ratings)}


def _head(*columns):
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def _row(name, *cells, shares=()):
    print(
        f"| {' | '.join([name, *map(str, cells), *(f'{100 * share:.1f}' for share in shares)])} |", flush=True
    )


def separating(truths, runs):
    cases = {
        "12 spread evenly": Setting(SPREAD_EVENLY),
        "12 spread evenly, CMOS": Setting(SPREAD_EVENLY, method_name="cmos"),
        "Blizzard": Setting(truths.blizzard),
        "VCC 2020, 2,400 votes": Setting(truths.vcc, budget=2400),
    }
    _head(
        "Truth", "Pairs", "Separated by their own votes", "By the model", "Intervals hold, %", "Fell back, %"
    )
    for name, setting in cases.items():
        found = measure(setting, runs)
        pairs = len(setting.differences), f"{found.separated_alone:g}", f"{found.separated:g}"
        _row(name, *pairs, shares=(found.differences_held, found.fell_back))
        yield f"{name}: intervals hold 93 to 98 %", 0.93 <= found.differences_held <= 0.98
        if setting == Setting(SPREAD_EVENLY):
            yield "24 of 66 pairs are separated", found.separated >= 24


def circles(_, runs):
    """Among three equal systems. An advantage of 0.2 points wins 57 % of the votes, and 0.4 wins 65 %."""
    _head("Systems", "Advantage", "Fell back, %")
    for systems, circle in ((3, 0), (3, 0.2), (3, 0.4), (6, 0.4), (6, 0.8)):
        found = measure(Setting((3.0,) * systems, circle=circle), runs)
        _row(str(systems), circle, shares=[found.fell_back])
        if not circle:
            yield "without a circle, at most 2 % fall back", found.fell_back <= 0.02


def choosing(truths, runs):
    blizzard = Setting(truths.blizzard, sentences=100)
    cases = {
        "balanced": blizzard,
        "balanced, 2,400 votes": replace(blizzard, budget=2400),
        "best": replace(blizzard, settings=BEST),
        "best, 5 listeners at a time": replace(blizzard, settings=BEST, together=5),
        "best, 10 at a time": replace(blizzard, settings=BEST, together=10),
        "ranking": replace(blizzard, settings=RANKING),
        "balanced, 750 votes": replace(blizzard, budget=750),
    }
    _head("Goal", "Pairs separated", "Winner is first, %", "And beats all, %", "Pairs out of order, %")
    winner = {}
    for name, setting in cases.items():
        found = measure(setting, runs)
        _row(name, f"{found.separated:g}", shares=(found.winner, found.winner_shown, found.misordered))
        winner[name] = found.winner
    yield "600 chosen votes find the winner as 2,400 do", winner["best"] >= winner["balanced, 2,400 votes"]


def stopping(truths, runs):
    _head("Method", "Budget", "Times the planned difference", "Spent, %", "Found, %", "At full size, %")
    for name in ("preference", "mos"):
        method, level = find_method(name), fmean(truths.blizzard)
        goal = Goal(systems=2, sentences=100, trials=30, stop_early=True)
        plan = make_plan(method, method.scale, goal, None)
        planned = Setting((level, level), plan.size.ratings, sentences=100, method_name=name)
        for times in (0, 1, 1.5, 2):
            fixed = _apart(planned, times * plan.difference)
            early, full = (measure(one, runs) for one in (replace(fixed, settings=STOP), fixed))
            found = (one.power if times else one.false for one in (early, full))
            _row(name, planned.budget, times, shares=(early.spent, *found))
            if times == 1.5:
                yield f"{name}: stopping spends at most 60 %", early.spent <= 0.6


def _apart(setting, difference):
    """Its two systems, moved until their true difference is this."""

    def moved(gap):
        return replace(setting, means=(setting.means[0] + gap / 2, setting.means[1] - gap / 2))

    if not difference:
        return setting
    return moved(optimize.brentq(lambda gap: moved(gap).differences["s1", "s2"] - difference, 0, 3))


def errors(truths, runs):
    """Each case on equal systems, and on six real ones, of which the best comes last."""
    real = tuple(sorted(truths.vcc)[-11::2])
    six = Setting(real)
    cases = {
        "Fixed size": six,
        "Choosing the best": replace(six, settings=BEST),
        "Choosing a ranking": replace(six, settings=RANKING),
        "Stopping": replace(six, settings=STOP),
        "Growing": replace(six, added=1),
        "Choosing and stopping": replace(six, settings=BEST | STOP),
        "Choosing and growing": replace(six, settings=BEST, added=1),
        "Stopping and growing": replace(six, settings=STOP, added=1),
        "All three": replace(six, settings=BEST | STOP, added=1),
        "All three, for a ranking": replace(six, settings=RANKING | STOP, added=1),
        "All three, CMOS": replace(six, settings=BEST | STOP, added=1, method_name="cmos"),
        "All three, with 3 systems": Setting(real[-3:], settings=BEST | STOP, added=1),
        "Stopping, MOS": replace(six, settings=STOP, method_name="mos"),
    }
    _head("Per cent", "Equal: false verdict", "In any round", *(
        f"{kind}: {what} held" for kind in ("Equal", "Real") for what in ("differences", "means", "all ranks")
    ))  # fmt: skip
    for name, setting in cases.items():
        equal = measure(replace(setting, means=(3.0,) * len(setting.means)), runs)
        both = equal, measure(setting, runs)
        held = [share for one in both for share in (one.differences_held, one.figures_held, one.ranks_held)]
        _row(name, shares=(equal.false, equal.ever_false, *held))
        yield f"{name}: false verdicts at most 7 %", max(one.false for one in both) <= 0.07
        yield f"{name}: intervals hold 93 %", min(held) >= 0.93
        if not setting.design.stop_early:
            yield f"{name}: intervals hold at most 98 %", max(one.differences_held for one in both) <= 0.98


PARTS = {part.__name__: part for part in (separating, circles, choosing, stopping, errors)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ratings", type=Path)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--part", choices=PARTS, action="append")
    options = parser.parse_args()
    truths = Truths.read(options.ratings)
    targets = [target for name in options.part or PARTS for target in PARTS[name](truths, options.runs)]
    missed = [name for name, met in targets if not met]
    print(f"\n{len(targets) - len(missed)} of {len(targets)} targets are met.", *missed, sep="\nMissed: ")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
