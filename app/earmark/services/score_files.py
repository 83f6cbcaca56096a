"""`earmark score`: objective scores for files and folders, with no server."""

import logging
import multiprocessing
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earmark.errors import BadInput
from earmark.formats.audio import read_audio
from earmark.formats.names import clean_name, in_order, natural_key
from earmark.formats.stimuli import AUDIO_SUFFIXES, is_hidden
from earmark.metrics import choose_metrics
from earmark.metrics.base import Options
from earmark.metrics.engine.pair import Scorer
from earmark.metrics.table import NO_REFERENCE, ScoreRow, score_row, unscored
from earmark.services.isolation import CRASHED, tie_to_parent, usable_cores

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class _Job:
    """One utterance: its reference is analysed once for all the systems."""

    utterance: str
    reference: Path | None
    tests: dict[str, Path]
    metrics: Sequence[str]
    options: Options

    def unscored(self, reason: str) -> list[ScoreRow]:
        metrics = choose_metrics(self.metrics)
        return [
            score_row(system, self.utterance, unscored(metrics, reason), metrics) for system in self.tests
        ]


def score(
    reference: str | Path,
    *tests: str | Path,
    metrics: str | Iterable[str] | None = None,
    jobs: int | None = 1,
    **options: Any,
) -> list[ScoreRow]:
    """One row per test file. Options are named as on the command line; `jobs=None` takes every core."""
    names = [metric.name for metric in choose_metrics(metrics)]
    work = _pair_up(Path(reference), [Path(test) for test in tests], names, Options(**options))
    if jobs is not None and jobs < 1:
        raise BadInput("jobs must be 1 or more")
    processes = min(jobs or usable_cores(), len(work))
    done = map(_run, work) if processes == 1 else _run_in_processes(work, processes)
    rows = [row for rows in done for row in rows]
    return sorted(rows, key=lambda row: (natural_key(str(row["system"])), natural_key(str(row["utterance"]))))


def _run(job: _Job) -> list[ScoreRow]:
    if job.reference is None:
        return job.unscored(NO_REFERENCE)
    metrics = choose_metrics(job.metrics)
    scorer = Scorer(read_audio(job.reference), metrics, job.options)
    return [
        score_row(system, job.utterance, scorer.score(read_audio(path)), metrics)
        for system, path in job.tests.items()
    ]


def _run_in_processes(work: Sequence[_Job], processes: int) -> Iterator[list[ScoreRow]]:
    """A pair that crashes its process fails alone."""
    # Forking spares each process the imports, and a script its `if __name__` guard; it is safe on Linux only.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(processes, context, initializer=tie_to_parent)
    finished = 0
    try:
        for rows in pool.map(_run, work):
            finished += 1
            yield rows
        return
    except BrokenProcessPool:
        suspect, *rest = work[finished:]
    finally:
        pool.shutdown(cancel_futures=True)
    if len(work) == len(suspect.tests) == 1:
        yield suspect.unscored(CRASHED)
        return
    for system, path in suspect.tests.items():
        yield from _run_in_processes([replace(suspect, tests={system: path})], 1)
    yield from _run_in_processes(rest, processes)


def _pair_up(reference: Path, tests: Sequence[Path], metrics: Sequence[str], options: Options) -> list[_Job]:
    if not tests:
        raise BadInput("give a reference and at least one file or folder to score")
    references = _utterances(reference)
    paired: dict[tuple[str, Path | None], dict[str, Path]] = {}
    for test in tests:
        if len(tests) > 1 and test.is_dir() and test.samefile(reference):
            continue  # as in `earmark score audio/reference audio/*`
        system = clean_name((test if test.is_dir() else test.parent).absolute().name) or "test"
        files = _utterances(test)
        for utterance, path in files.items():
            # Two files named outright are a pair, whatever they are called.
            match = reference if reference.is_file() and test.is_file() else references.get(utterance)
            if (twin := paired.setdefault((utterance, match), {}).setdefault(system, path)) != path:
                raise BadInput(f"{twin} and {path}: two files with one name, {system}/{utterance}")
        if test.is_dir() and (absent := in_order(references.keys() - files.keys())):
            log.warning(
                "%s has no file for %d of the reference's utterances: %s",
                test,
                len(absent),
                ", ".join(absent),
            )
    if not paired:
        raise BadInput("give something to score besides the reference")
    return [_Job(utterance, match, own, metrics, options) for (utterance, match), own in paired.items()]


def _utterances(path: Path) -> dict[str, Path]:
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder")
    if not path.is_dir():
        return {clean_name(path.stem): path}
    files: dict[str, Path] = {}
    for file in sorted(path.iterdir()):
        if file.suffix.lower() not in AUDIO_SUFFIXES or is_hidden(file.name):
            continue
        if (twin := files.setdefault(clean_name(file.stem), file)) != file:
            raise BadInput(f"{twin} and {file}: two files with one name, {file.stem}")
    if not files:
        raise BadInput(f"{path}: no audio files directly in this folder. Give one folder for each system")
    return files
