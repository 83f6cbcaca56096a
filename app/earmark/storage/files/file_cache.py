"""Files that can be made again, kept in subfolders within a size. Those used longest ago go first.

A reader holds its file open, so dropping a file never breaks a request. Several processes may share the
folder: a file's modification time says when any of them last used it.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

# Listing the files is slow. So a trim leaves a tenth free, and the next follows when half of that is used.
_KEPT_SHARE, _ADDED_SHARE = 0.9, 0.05


class _File(NamedTuple):
    last_use: int
    size: int
    path: Path


class FileCache:
    def __init__(self, folder: Path, most_bytes: int) -> None:
        self._folder, self._most_bytes = folder, most_bytes
        self._added_bytes, self._counting = 0, threading.Lock()

    def open(self, path: Path) -> IO[bytes] | None:
        """None if it is not there."""
        try:
            file = path.open("rb")
        except FileNotFoundError:
            return None
        with suppress(OSError):  # dropped just now, or another user's
            os.utime(path)
        return file

    def add(self, made: Path, path: Path) -> IO[bytes] | None:
        """Moves a file in, and opens it. None if another thread or process dropped it in between."""
        with made.open("r+b") as written:
            os.fsync(written.fileno())  # or a crash could leave a part of it under its name
        size = made.stat().st_size
        with suppress(FileNotFoundError):  # the empty folder has just been dropped
            path.parent.mkdir(parents=True, exist_ok=True)
            made.replace(path)
        file = self.open(path)
        self._count(size)
        return file

    def trim(self) -> None:
        """A file that is too large to keep goes first, so that it does not push out all the others."""
        room = _KEPT_SHARE * self._most_bytes
        files = sorted(self._files(), key=lambda file: (file.size <= room, file.last_use))
        excess = sum(file.size for file in files) - room
        for _, size, path in files:
            if excess <= 0:
                break
            excess -= size
            with suppress(OSError):  # gone already, or its folder holds more
                path.unlink()
                path.parent.rmdir()

    def _count(self, added_bytes: int) -> None:
        with self._counting:
            self._added_bytes += added_bytes
            if self._added_bytes <= _ADDED_SHARE * self._most_bytes:
                return
            self._added_bytes = 0
        self.trim()

    def _files(self) -> Iterator[_File]:
        for parent, _, names in os.walk(self._folder):
            for path in (Path(parent, name) for name in names):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    yield _File(status.st_mtime_ns, status.st_size, path)
