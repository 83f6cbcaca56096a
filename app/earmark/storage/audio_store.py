"""Audio, corpora and models, stored once by content hash and never changed, and what listeners hear."""

import hashlib
import io
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_STALE_SECONDS = 24 * 3600


class AudioStore:
    def __init__(self, data: Path) -> None:
        self._originals, self._playback, self.scratch = data / "audio", data / "playback", data / "tmp"
        for folder in (self._originals, self._playback, self.scratch):
            folder.mkdir(exist_ok=True)
        for leftover in self.scratch.iterdir():  # of an upload that a crash cut short
            with suppress(FileNotFoundError):  # a running server has just finished with it
                if leftover.stat().st_mtime < time.time() - _STALE_SECONDS:
                    shutil.rmtree(leftover, ignore_errors=True)

    def path(self, digest: str) -> Path:
        return self._originals / digest

    @contextmanager
    def staging(self) -> Iterator["Staging"]:
        """What is added and not kept is gone when the block ends."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield Staging(Path(folder), self._originals)

    def rendered(self, digest: str, variant: str, render: Callable[[], bytes]) -> Path:
        path = self._playback / digest / f"{variant}.wav"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                _write_durably(Path(folder, "clip"), io.BytesIO(render())).replace(path)
        return path

    def delete(self, digest: str) -> None:
        self.path(digest).unlink(missing_ok=True)
        shutil.rmtree(self._playback / digest, ignore_errors=True)


class Staging:
    def __init__(self, folder: Path, destination: Path) -> None:
        self._folder, self._destination = folder, destination

    def add(self, data: bytes) -> str:
        return self.add_stream(io.BytesIO(data))

    def add_stream(self, file: IO[bytes]) -> str:
        """From its start."""
        file.seek(0)
        digest: str = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        file.seek(0)
        _write_durably(self._folder / digest, file)
        return digest

    def keep(self) -> None:
        for path in list(self._folder.iterdir()):
            path.replace(self._destination / path.name)
        if os.name == "posix":  # the renames are durable once the folder is
            folder = os.open(self._destination, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def _write_durably(path: Path, source: IO[bytes]) -> Path:
    with path.open("wb") as file:
        shutil.copyfileobj(source, file)
        file.flush()
        os.fsync(file.fileno())
    return path
