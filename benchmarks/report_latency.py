"""How long a listener waits for a rating to be saved, with and without reports being built.

python -m benchmarks.report_latency
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.simulation import Layout, as_csv, ratings
from tests.support.api import AUTH, Experiment
from tests.support.processes import Server

_UPLOADS, _WAITING = 3, 50  # more reports wait their turn than the server has threads


def waits(listener, until):
    """Milliseconds for each rating."""
    trial, found = listener.page()["trials"][0], []
    while not until(found):
        start = time.perf_counter()
        assert listener.rate(trial, 1 + len(found) % 5).status_code == 200
        found.append(1000 * (time.perf_counter() - start))
        time.sleep(0.02)
    return np.percentile(found, [50, 99, 100])


def main(server):
    experiment = Experiment.opened(server.client, practice_trials=0)
    listener = experiment.join()
    large = as_csv(*ratings(Layout("crowd", 5000, 100, 62), np.random.default_rng(0)))
    upload = {"files": {"ratings": ("r.csv", large)}, "data": {"output": "report.html"}, "headers": AUTH}
    idle = waits(listener, lambda found: len(found) == 500)
    with ThreadPoolExecutor(_UPLOADS + _WAITING) as threads:
        reports = [threads.submit(server.client.post, "/api/v1/analyze", **upload) for _ in range(_UPLOADS)]
        reports += [threads.submit(experiment.call, "GET", "/report.html") for _ in range(_WAITING)]
        busy = waits(listener, lambda _: all(report.done() for report in reports))
    assert all(report.result().status_code == 200 for report in reports)
    print("| milliseconds | median | 99th percentile | longest |\n|---|---|---|---|")
    building = (
        f"building {_UPLOADS} reports of {large.count(chr(10)) - 1:,} ratings and {_WAITING} small ones"
    )
    for name, figures in (("idle", idle), (building, busy), ("ratio", busy / idle)):
        print(f"| {name} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as running:
        main(running)
