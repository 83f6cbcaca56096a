"""The cost of `earmark analyze --json`, against a script that runs Mann-Whitney's test on each pair.

python -m benchmarks.report_speed [RATINGS.csv]

The file has the columns listener, system, utterance and rating; without one, ratings are simulated.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.simulation import Layout, as_csv, ratings

_TIMED = (
    "import sys, time\n{imports}\nstart = time.process_time()\n{work}\nprint(time.process_time() - start)"
)
SCRIPT = _TIMED.format(
    imports="import csv, itertools, numpy; from scipy import stats",
    work="""
by_system = {}
for row in csv.DictReader(open(sys.argv[1])):
    by_system.setdefault(row["system"], []).append(float(row["rating"]))
pairs = itertools.combinations(map(numpy.array, by_system.values()), 2)
p = [stats.mannwhitneyu(a, b).pvalue for a, b in pairs]
""",
)
EARMARK = _TIMED.format(imports="from earmark import analyze", work="analyze(sys.argv[1]).to_json()")
_ROUNDS = 5


def run(*arguments):
    """A Python process's CPU seconds, its peak memory in MB, and the last line that it printed."""
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    printed = process.stdout.read().splitlines()[-1]
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed


def main(folder):
    text = (
        Path(sys.argv[1]).read_text()
        if sys.argv[1:]
        else as_csv(*ratings(Layout("crowd", 1200, 100, 62), np.random.default_rng(0)))
    )
    header, *rows = text.splitlines()
    once, tenfold = Path(folder, "once.csv"), Path(folder, "tenfold.csv")
    once.write_text(text)
    tenfold.write_text("\n".join([header, *(f"panel{copy}-{row}" for copy in range(10) for row in rows)]))
    rounds = []
    for _ in range(_ROUNDS):
        script = run("-c", SCRIPT, once)
        small, large = (run("-m", "earmark", "analyze", path, "--json") for path in (once, tenfold))
        small_work, large_work = (float(run("-c", EARMARK, path)[2]) for path in (once, tenfold))
        rounds.append((script[0], float(script[2]), small[0], small_work, large[0], large_work, large[1]))
    script, script_work, small, small_work, large, large_work, memory = np.median(rounds, axis=0)
    print(f"{len(rows):,} ratings; CPU seconds, the median of {_ROUNDS} rounds\n")
    print("| | whole process | without imports |\n|---|---|---|")
    print(f"| the script | {script:.2f} | {script_work:.2f} |")
    for name, costs, bases in (
        ("Earmark", (small, small_work), (script, script_work)),
        (f"ten times the listeners, in {memory:.0f} MB", (large, large_work), (small, small_work)),
    ):
        cells = (f"{cost:.2f} ({cost / base:.1f} ×)" for cost, base in zip(costs, bases, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
