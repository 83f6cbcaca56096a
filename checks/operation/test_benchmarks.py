"""A short run of the faults, and proof that the audit of ratings can fail."""

import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from benchmarks.rig.ledger import Ledger, coverage
from benchmarks.rig.site import connected, running_site
from benchmarks.rig.traffic import Crowd
from earmark.storage.schema import trials


@pytest.mark.parametrize(
    ("database", "parts"), [("sqlite", ["kill", "browser"]), ("postgresql", ["kill", "restart"])]
)
def test_a_few_faults(database, parts):
    options = ["--database", database, "--part", *parts, "--rounds", "2", "--offline", "1"]
    command = [sys.executable, "-m", "benchmarks.faults", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_rating_taken_out_of_the_database_is_missed():
    with running_site("sqlite") as site:
        with Crowd(site.server) as crowd:
            crowd.wait_for_ratings()
        assert crowd.ledger.audit(crowd.experiment.table("ratings")).clean
        with connected(site.url) as db, db.write() as connection:
            connection.execute(sa.delete(trials).where(trials.c.seconds == min(crowd.ledger.acknowledged)))
        audit = crowd.ledger.audit(crowd.experiment.table("ratings"))
    assert (audit.lost, audit.clean) == (1, False)


def row(listener, position, serial, rating):
    return {"listener": listener, "position": position, "seconds": f"{serial}.0", "rating": str(rating)}


@pytest.mark.parametrize(
    ("last", "lost_doubled_altered"),
    [
        ([row("L1", 2, 101, 2)], (0, 0, 0)),
        ([row("L1", 2, 101, 2), row("L2", 1, 102, 3)], (0, 0, 0)),  # stored, but its reply was cut off
        ([], (1, 0, 0)),
        ([row("L1", 2, 101, 2), row("L1", 3, 101, 2)], (0, 1, 0)),
        ([row("L1", 1, 101, 2)], (0, 1, 0)),
        ([row("L1", 2, 101, 5)], (0, 0, 1)),
        ([row("L2", 2, 101, 2)], (0, 0, 1)),
        ([row("L1", 2, 101, 2), row("L1", 3, 999, 2)], (0, 0, 1)),
    ],
)
def test_the_audit(last, lost_doubled_altered):
    ledger = Ledger()
    for rating in (1, 2):
        ledger.acknowledge(ledger.answer("ann", rating))
    ledger.answer("bo", 3)
    audit = ledger.audit([row("L1", 1, 100, 1), *last])
    assert (audit.lost, audit.doubled, audit.altered) == lost_doubled_altered
    assert audit.clean == (not any(lost_doubled_altered))


def test_coverage_counts_a_stimulus_that_nobody_rated():
    assert coverage([{"system": "a", "utterance": "u"}] * 2, ["a/u.wav", "b/u.wav"]) == (0, 2)
