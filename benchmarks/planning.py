"""The power that plans promise, against what simulated tests of those very experiments reach.

python -m benchmarks.planning [RUNS] [WORD...]

With words, only the cases whose method, name or size has them all, as in `cmos pilot`.
"""

import sys
from random import Random
from statistics import fmean, median_low
from typing import NamedTuple

import numpy as np

from benchmarks.planned_tests import Scene

PICKY_LISTENERS = {"listener": 0.45, "sentence": 0.15, "noise": 0.6}
UNEVEN_SENTENCES = {"listener": 0.1, "sentence": 0.45}
UNRATED = {"include_reference": False}
NO_ANCHORS = {"anchor35": False, "anchor70": False}
PAIRED_DIFFERENCES = {  # by the number of systems
    systems: {"preference": votes, "abx": votes, "cmos": grades}
    for systems, votes, grades in ((2, 0.3, 0.4), (3, 0.35, 0.5), (6, 0.45, 0.6), (12, 0.55, 0.7))
}
_PILOTS, _PILOT_LISTENERS = 20, 15

BEFORE_ANY_RATING = {
    "": [
        Scene("mos", 3, 30, 0.5, UNRATED),
        Scene("dmos", 2, 40, 0.4, UNRATED),
        Scene("similarity", 3, 20, 0.5, UNRATED),
        Scene("intonation", 3, 30, 0.5),
        Scene("mushra", 2, 24, 12),
        Scene("cmos", 3, 20, 0.5),
        Scene("preference", 2, 20, 0.3),
        Scene("abx", 3, 30, 0.3),
        Scene("transcription", 2, 50, 8, UNRATED),
    ],
    "few sentences": [Scene("mos", 2, 8, 0.6, UNRATED), Scene("mushra", 5, 10, 22, NO_ANCHORS)],
    "few trials": [
        Scene("mos", 11, 30, 0.9, {"max_trials": 8}),
        Scene("mushra", 3, 40, 14, {"sentences": 3}),
        Scene("preference", 5, 20, 0.5, {"max_trials": 6}),
        Scene("transcription", 3, 90, 12, {"max_trials": 10}),
    ],
    "a system lacks half the sentences": [
        Scene("mos", 2, 30, 0.5, UNRATED, second_lacks=15),
        Scene("mushra", 3, 30, 16, NO_ANCHORS, second_lacks=15),
    ],
    "discrimination": [Scene("abx", n, 20, 0.4, {"task": "discrimination"}) for n in (2, 3)],
    "the others between the pair": [
        Scene(method, systems, 40, difference)
        for systems, differences in PAIRED_DIFFERENCES.items()
        for method, difference in differences.items()
    ],
    "the others far apart": [
        Scene(method, systems, 40, difference, others_apart=True)
        for systems, differences in PAIRED_DIFFERENCES.items()
        for method, difference in differences.items()
        if systems > 2
    ],
    "anchored": [Scene("cmos", n, 40, 0.6, {"anchor": "s3"}) for n in (3, 6, 12)],
}
FROM_A_PILOT = {
    "picky listeners": [
        Scene("mos", 3, 30, 0.5, spread=PICKY_LISTENERS),
        Scene("cmos", 12, 40, 0.7, spread=PICKY_LISTENERS),
    ],
    "uneven sentences": [Scene("mos", 3, 40, 0.6, spread=UNEVEN_SENTENCES)],
    "noisy answers": [
        Scene("mushra", 3, 30, 14, spread={"noise": 20}),
        Scene("transcription", 3, 60, 12, spread={"noise": 24}),
    ],
    "other pairs far apart": [
        Scene("cmos", 3, 30, 0.5, others_apart=True),
        Scene("preference", 3, 30, 0.3, others_apart=True),
    ],
}


class Outcome(NamedTuple):
    listeners: int
    promised: float
    reached: float
    difference: float  # the mean of the reports' own


def before_any_rating(scene, runs):
    size = scene.plan().size
    found, difference = np.mean(scene.run(size.listeners, runs), axis=0)
    return Outcome(size.listeners, size.power, found, difference)


def from_pilots(scene, runs, pilots=_PILOTS):
    """Averaged over the plans of several pilots, without those that say it cannot be done."""
    rng = np.random.default_rng(0)
    plans = [scene.plan(scene.ratings(scene.deal(_PILOT_LISTENERS, Random(at)), rng)) for at in range(pilots)]
    sizes = [plan.size for plan in plans if plan.size]
    tests = [scene.run(size.listeners, runs // pilots, seed) for seed, size in enumerate(sizes, 1)]
    found, difference = np.mean(tests, axis=(0, 1))
    listeners = median_low(size.listeners for size in sizes)
    return Outcome(listeners, fmean(size.power for size in sizes), found, difference)


def main(runs="400", *words):
    print("| Method | Case | Systems × sentences | Difference (simulated) | Listeners × trials ", end="")
    print("| Promised | Reached |")
    print("|---" * 7 + "|")
    for check, cases in ((before_any_rating, BEFORE_ANY_RATING), (from_pilots, FROM_A_PILOT)):
        for case, scene in ((case, scene) for case, scenes in cases.items() for scene in scenes):
            named = [
                scene.method_name,
                f"pilot: {case}" if check is from_pilots else case,
                f"{scene.plan().systems} × {scene.sentences}",
            ]
            if not all(word in " ".join(named) for word in words):
                continue
            outcome = check(scene, int(runs))
            cells = [
                *named,
                f"{scene.difference:g} ({outcome.difference:.3g})",
                f"{outcome.listeners} × {scene.trials_each()}",
                f"{100 * outcome.promised:.0f} %",
                f"{100 * outcome.reached:.0f} %",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
