"""Feeds damaged files to the parsers, each in a process with capped memory and time. Needs Linux.

python -m benchmarks.fuzzing.readers [TARGET ...] [--seconds 20] [--seed 0] [--real FOLDER] [--keep FOLDER]

A fault is anything but a result or an EarmarkError that names the file. Exits with 1 if there is one.
"""

import argparse
import ctypes
import multiprocessing
import os
import resource
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random

from threadpoolctl import threadpool_limits

from benchmarks.fuzzing.mutation import mutated
from benchmarks.fuzzing.targets import STEM, TARGETS, Seeds, Target
from earmark.errors import EarmarkError

_FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Bounds:
    seconds: float = 20  # of CPU, for a target
    inputs: int = sys.maxsize  # for a target
    input_seconds: float = 5  # of CPU, for one input
    megabytes: int = 1024  # of address space, above what the imports take


@dataclass
class Outcome:
    tried: int = 0
    accepted: int = 0
    faults: dict[str, tuple[int, str]] = field(default_factory=dict)  # by place: first input, message


@dataclass(frozen=True)
class Run:
    target: Target
    seeds: Seeds
    seed: int
    bounds: Bounds

    def input(self, number: int) -> tuple[bytes, str]:
        """The seeds come first, unchanged."""
        suffix, data = self.seeds[number % len(self.seeds)]
        rng = Random(f"{self.seed} {number}")
        return data if number < len(self.seeds) else mutated(data, rng), STEM + suffix

    def outcome(self) -> Outcome:
        """A child that dies is followed by another, from the next input."""
        tried, accepted = _FORK.RawValue("q"), _FORK.RawValue("q")
        faults: dict[str, tuple[int, str]] = {}
        until = _cpu_seconds() + self.bounds.seconds
        while tried.value < self.bounds.inputs and (left := until - _cpu_seconds()) > 0:
            receiver, sender = _FORK.Pipe(duplex=False)
            child = _FORK.Process(target=self._feed, args=(left, tried, accepted, sender))
            child.start()
            sender.close()
            for place, number, words in _received(receiver):
                faults.setdefault(place, (number, words))
            child.join()
            if child.exitcode:
                death = "a hang" if child.exitcode == -signal.SIGPROF else f"a crash ({child.exitcode})"
                faults[f"{death} on input {tried.value - 1}"] = tried.value - 1, ""
        return Outcome(tried.value, accepted.value, faults)

    def _feed(self, seconds: float, tried: ctypes.c_long, accepted: ctypes.c_long, pipe: Connection) -> None:
        _confine(self.bounds.megabytes)
        sys.unraisablehook = lambda lost: pipe.send(("in a callback", tried.value - 1, repr(lost.exc_value)))
        while tried.value < self.bounds.inputs and _cpu_seconds() < seconds:
            number, tried.value = tried.value, tried.value + 1
            data, name = self.input(number)
            signal.setitimer(signal.ITIMER_PROF, self.bounds.input_seconds)
            with warnings.catch_warnings(record=True, action="always") as warned:
                try:
                    self.target.read(data, name)
                    accepted.value += 1
                except Exception as error:  # each is judged, and none passed over
                    if not _is_clear(error):
                        pipe.send((_place(error), number, ascii(str(error))[:200]))
            signal.setitimer(signal.ITIMER_PROF, 0)
            for warning in warned:
                pipe.send((f"a warning at {warning.filename}:{warning.lineno}", number, str(warning.message)))


def _is_clear(error: Exception) -> bool:
    return isinstance(error, EarmarkError) and STEM in str(error)


def _place(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    last = ([frame for frame in frames if "/earmark/" in frame.filename] or frames)[-1]
    return f"{type(error).__name__} at {last.filename}:{last.lineno}"


def _confine(megabytes: int) -> None:
    threadpool_limits(1)
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + megabytes * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (cap, resource.getrlimit(resource.RLIMIT_AS)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # libmpg123 comments on every damaged frame


def _cpu_seconds() -> float:
    return sum(os.times()[:4])  # with those of ended children


def _received(pipe: Connection) -> Iterator[tuple[str, int, str]]:
    try:
        while True:
            yield pipe.recv()
    except EOFError:
        pipe.close()


def fuzz(
    targets: Mapping[str, Target],
    bounds: Bounds,
    *,
    seed: int = 0,
    real: Path | None = None,
    keep: Path | None = None,
) -> dict[str, Outcome]:
    files = sorted(real.rglob("*.*")) if real else []
    outcomes = {}
    print(f"{'target':12}{'inputs':>10}{'accepted':>10}{'faults':>8}", flush=True)
    for name, target in targets.items():
        found = [(path.suffix, path.read_bytes()) for path in files if path.suffix.lower() in target.real]
        run = Run(target, target.seeds() + found, seed, bounds)
        outcomes[name] = outcome = run.outcome()
        print(f"{name:12}{outcome.tried:10,}{outcome.accepted:10,}{len(outcome.faults):8}", flush=True)
        for place, (number, words) in outcome.faults.items():
            print(f"  input {number}: {place} {words}", flush=True)
            if keep:
                data, filename = run.input(number)
                keep.mkdir(parents=True, exist_ok=True)
                (keep / f"{name}-{seed}-{number}-{filename}").write_bytes(data)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", help=f"default: {' '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=Bounds.seconds, help="of CPU, for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", type=Path, help="a folder of real files, to damage too")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that show a fault")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no target named {', '.join(unknown)}")
    chosen = {name: TARGETS[name] for name in args.targets or TARGETS}
    outcomes = fuzz(chosen, Bounds(args.seconds), seed=args.seed, real=args.real, keep=args.keep)
    return any(outcome.faults for outcome in outcomes.values())


if __name__ == "__main__":
    sys.exit(main())
