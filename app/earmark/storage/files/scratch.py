"""Folders for work in progress. A process that is killed leaves its folder behind, with users' data."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from earmark.storage.file_lock import FileLock

_SECONDS_TO_LOCK = 10  # a folder is made a moment before it is locked


@contextmanager
def workspace(scratch: Path) -> Iterator[Path]:
    """A private folder in `scratch`, gone when the block ends."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder, _in_use(Path(folder)):
        (work := Path(folder, "work")).mkdir()
        yield work


def clear_abandoned(scratch: Path) -> None:
    for folder in scratch.iterdir():
        with suppress(OSError):  # in use, or its owner has just removed it
            if folder.stat().st_mtime < time.time() - _SECONDS_TO_LOCK:
                with _in_use(folder):
                    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _in_use(folder: Path) -> Iterator[None]:
    with closing(FileLock(folder / "lock", wait_seconds=0)) as lock, lock.held():
        yield
