"""A short, seeded run of benchmarks/fuzzing/readers.py, and proof that it sees each kind of fault."""

import os
import warnings

import pytest

from benchmarks.fuzzing.readers import Bounds, fuzz
from benchmarks.fuzzing.targets import TARGETS, Target
from earmark.errors import BadInput

SLOW = {"workbooks": 20, "ratings": 80, "scores": 60, "html": 12}  # inputs


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_files_give_only_clear_errors(name, data):
    bounds = Bounds(seconds=600, inputs=SLOW.get(name, 500), input_seconds=30)
    outcome = fuzz({name: TARGETS[name]}, bounds, real=data / "formats")[name]
    assert outcome.faults == {}
    assert 0 < outcome.accepted < outcome.tried == bounds.inputs


def spin():
    while True:
        pass


def refuse_without_a_name():
    raise BadInput("something is wrong")


@pytest.mark.parametrize(
    ("misbehave", "fault"),
    [
        (lambda: [][0], "IndexError"),
        (refuse_without_a_name, "BadInput"),
        (lambda: warnings.warn("odd", stacklevel=1), "a warning"),
        (lambda: bytes(2**31), "MemoryError"),
        (spin, "a hang"),
        (lambda: os.kill(os.getpid(), 9), "a crash"),
    ],
)
def test_a_planted_fault_is_found(misbehave, fault):
    planted = Target(lambda data, _: data == b"1 2 3" or misbehave(), lambda: [(".txt", b"1 2 3")])
    outcome = fuzz({"planted": planted}, Bounds(inputs=4, input_seconds=0.2))["planted"]
    assert outcome.tried == 4
    assert outcome.faults
    assert all(place.startswith(fault) for place in outcome.faults)
