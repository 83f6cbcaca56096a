"""Audio, corpora and models, stored once by content hash and never changed, and what listeners hear."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

_STALE_SECONDS = 24 * 3600
CHUNK_BYTES = 2**20


class AudioStore:
    """In the data folder, which several machines may share."""

    _FOLDER = "audio"

    def __init__(self, data: Path) -> None:
        self._originals, self._playback, self.scratch = data / self._FOLDER, data / "playback", data / "tmp"
        for folder in (self._originals, self._playback, self.scratch):
            folder.mkdir(exist_ok=True)
        for leftover in self.scratch.iterdir():  # of an upload that a crash cut short
            with suppress(FileNotFoundError):  # a running server has just finished with it
                if leftover.stat().st_mtime < time.time() - _STALE_SECONDS:
                    shutil.rmtree(leftover, ignore_errors=True)

    def path(self, digest: str) -> Path:
        return self._originals / digest

    def chunks(self, digest: str) -> Iterator[bytes]:
        """The stored bytes, never a cached copy. Raises FileNotFoundError."""
        with self.path(digest).open("rb") as file:
            yield from chunks_of(file)

    def check(self) -> None:
        """Raises OSError if the store is away."""
        self._originals.stat()

    def tidy(self) -> None:
        """Drops this machine's copies of files that another machine has deleted. A folder has none."""

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """A private folder on the data's disk, gone when the block ends."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            yield Path(folder)

    @contextmanager
    def staging(self) -> Iterator["Staging"]:
        """What is added and not kept is gone when the block ends. Commit inside the block."""
        with self.workspace() as folder:
            yield Staging(folder, self._originals)

    def rendition(self, digest: str, variant: str) -> Path:
        return self._playback / digest / f"{variant}.wav"

    def rendered(self, digest: str, variant: str, render: Callable[[], bytes]) -> Path:
        path = self.rendition(digest, variant)
        if not path.exists():
            clip = render()
            path.parent.mkdir(exist_ok=True)
            with self.workspace() as folder:
                write_durably(folder / "clip", [clip])
                (folder / "clip").replace(path)
        return path

    def delete(self, *digests: str) -> None:
        self._delete_here(digests)

    def _delete_here(self, digests: Collection[str]) -> None:
        for digest in digests:
            (self._originals / digest).unlink(missing_ok=True)
            shutil.rmtree(self._playback / digest, ignore_errors=True)


class Staging:
    def __init__(self, folder: Path, destination: Path, send: Callable[[Path], None] | None = None) -> None:
        self._folder, self._destination, self._send = folder, destination, send
        self.added: set[str] = set()
        self.kept = False

    def add(self, data: bytes) -> str:
        return self.add_chunks([data])

    def add_stream(self, file: IO[bytes]) -> str:
        """From its start."""
        file.seek(0)
        return self.add_chunks(chunks_of(file))

    def add_chunks(self, chunks: Iterable[bytes]) -> str:
        digest = write_durably(arriving := self._folder / "arriving", chunks)
        path = arriving.replace(self._folder / digest)
        if digest not in self.added:
            if self._send:
                self._send(path)
            self.added.add(digest)
        return digest

    def keep(self) -> None:
        """Only renames, so it is quick enough to call with the database locked."""
        for digest in self.added:
            (self._folder / digest).replace(self._destination / digest)
        sync_folder(self._destination)
        self.kept = True


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


def write_chunks(file: IO[bytes], chunks: Iterable[bytes]) -> str:
    """Returns their SHA-256."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
        file.write(chunk)
    return digest.hexdigest()


def write_durably(path: Path, chunks: Iterable[bytes]) -> str:
    """Returns their SHA-256."""
    with path.open("wb") as file:
        digest = write_chunks(file, chunks)
        file.flush()
        os.fsync(file.fileno())
    return digest


def sync_folder(folder: Path) -> None:
    """A rename is durable once its folder is."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
