"""Audio, corpora and models, stored once by content hash and never changed, and what listeners hear."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from earmark.formats.archives import file_chunks
from earmark.storage.files import scratch
from earmark.storage.files.file_cache import FileCache

ANY_DIGEST = "?" * 64


class AudioStore:
    """In the data folder, which several machines may share."""

    _FOLDER = "audio"

    def __init__(self, data: Path, max_playback_bytes: int) -> None:
        self._originals, self._playback, self.scratch = data / self._FOLDER, data / "playback", data / "tmp"
        for folder in (self._originals, self._playback, self.scratch):
            folder.mkdir(exist_ok=True)
        self._renditions = FileCache(self._playback, max_playback_bytes)

    def path(self, digest: str) -> Path:
        return self._originals / digest

    def chunks(self, digest: str) -> Iterator[bytes]:
        """The stored bytes, never a cached copy. Raises FileNotFoundError."""
        with self.path(digest).open("rb") as file:
            yield from file_chunks(file)

    def check(self) -> None:
        """Raises OSError if the store is away."""
        self._originals.stat()

    def tidy(self) -> None:
        """Drops the copies of deleted files, and what is past the cache's size. Safe while others run."""
        for digest in self._orphans():
            self._drop_copies(digest)
        self._renditions.trim()

    def workspace(self) -> AbstractContextManager[Path]:
        """A private folder on the data's disk, gone when the block ends."""
        return scratch.workspace(self.scratch)

    @contextmanager
    def staging(self) -> Iterator["Staging"]:
        """What is added and not kept is gone when the block ends. Commit inside the block."""
        with self.workspace() as folder:
            yield Staging(folder, self._originals)

    def open_rendition(self, digest: str, variant: str) -> IO[bytes] | None:
        """None unless it is in the cache."""
        return self._renditions.open(self._rendition_path(digest, variant))

    def rendition(self, digest: str, variant: str, render: Callable[[Path], None]) -> IO[bytes]:
        """From the cache, or else from `render`, which writes the path that it is given."""
        file = self.open_rendition(digest, variant)
        while file is None:
            with self.workspace() as folder:
                render(made := folder / "clip.flac")
                file = self._renditions.add(made, self._rendition_path(digest, variant))
        return file

    def delete(self, *digests: str) -> None:
        for digest in digests:
            (self._originals / digest).unlink(missing_ok=True)
            self._drop_copies(digest)

    def _rendition_path(self, digest: str, variant: str) -> Path:
        return self._playback / digest / f"{variant}.flac"

    def _orphans(self) -> set[str]:
        return {path.name for path in self._playback.glob(ANY_DIGEST) if not self.path(path.name).exists()}

    def _drop_copies(self, digest: str) -> None:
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
        return self.add_chunks(file_chunks(file))

    def add_chunks(self, chunks: Iterable[bytes]) -> str:
        digest = write_durably(arriving := self._folder / "arriving", chunks)
        path = arriving.replace(self._folder / digest)
        if digest not in self.added:
            if self._send:
                self._send(path)
            self.added.add(digest)
        return digest

    def path(self, digest: str) -> Path:
        """Of an added file, until it is kept."""
        return self._folder / digest

    def keep(self) -> None:
        """Only renames, so it is quick enough to call with the database locked."""
        for digest in self.added:
            (self._folder / digest).replace(self._destination / digest)
        sync_folder(self._destination)
        self.kept = True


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
