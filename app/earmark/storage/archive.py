"""The zip that holds a backup or one experiment: a manifest, an SQLite file, and files by their hash."""

import errno
import hashlib
import json
import os
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Literal

from pydantic import BaseModel, ValidationError

from earmark.errors import BadInput, TooLarge, naming_errors
from earmark.formats.archives import file_chunks, open_zip
from earmark.formats.text import check_size
from earmark.settings import Settings
from earmark.storage import revisions
from earmark.storage.database import Database
from earmark.storage.files.audio_store import AudioStore, Staging, write_chunks
from earmark.storage.schema import now
from earmark.storage.snapshots import opened_snapshot

Kind = Literal["backup", "experiment"]
MANIFEST, DATABASE, FILES = "earmark.json", "earmark.sqlite", "files/"
_FORMAT = 1
_COMMANDS = {"backup": "a backup, for `earmark restore`", "experiment": "an experiment, for `earmark import`"}
_SMALL_BYTES = 2**20
_OTHER_MEMBERS = 40  # the manifest, the tables, those of a study's parts, and a model
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)


class _Manifest(BaseModel):
    format: int
    kind: Kind
    revision: str  # of the schema
    earmark: str
    created_at: str
    sha256: dict[str, str]  # of each member that is not named by its hash


class ArchiveWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._zip = archive
        self.hashes: dict[str, str] = {}

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        self.hashes[name] = self._write(name, chunks, zipfile.ZIP_DEFLATED)

    def add_database(self, path: Path) -> None:
        with path.open("rb") as file:
            self.add(DATABASE, file_chunks(file))

    def add_files(self, store: AudioStore, digests: Iterable[str]) -> None:
        """Raises FileNotFoundError, whose `filename` ends in the digest."""
        for digest in sorted(digests):
            if self._write(FILES + digest, store.chunks(digest), zipfile.ZIP_STORED) != digest:
                raise OSError(errno.EIO, "this file of the audio store does not match its hash", digest)

    def _write(self, name: str, chunks: Iterable[bytes], compression: int) -> str:
        member = zipfile.ZipInfo(name, time.gmtime()[:6])
        member.compress_type = compression
        with self._zip.open(member, "w", force_zip64=True) as file:
            return write_chunks(file, chunks)


@contextmanager
def writing(path: Path, kind: Kind) -> Iterator[ArchiveWriter]:
    """Only its owner can read the file. It is on disk when the block ends."""
    path.touch(0o600)
    with path.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            yield (writer := ArchiveWriter(archive))
            manifest = _Manifest(
                format=_FORMAT,
                kind=kind,
                revision=revisions.known()[0],
                earmark=version("earmark"),
                created_at=now().isoformat(timespec="seconds") + "Z",
                sha256=writer.hashes,
            )
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        file.flush()
        os.fsync(file.fileno())


class ArchiveReader:
    """Members are only ever looked up by name, so no path in the zip reaches the disk."""

    def __init__(self, archive: zipfile.ZipFile, kind: Kind) -> None:
        self._zip = archive
        self._manifest = self._read_manifest()
        if self._manifest.kind != kind:
            raise BadInput(f"this is {_COMMANDS[self._manifest.kind]}")

    def small_member(self, name: str) -> bytes | None:
        """None if the archive was written without it."""
        digest = self._manifest.sha256.get(name)
        return self._read(name, digest, _SMALL_BYTES) if digest else None

    @contextmanager
    def database(self, folder: Path) -> Iterator[Database]:
        """Migrated to today's schema, in `folder`."""
        with (folder / DATABASE).open("wb") as file:
            _verify(DATABASE, write_chunks(file, self._chunks(DATABASE)), self._manifest.sha256.get(DATABASE))
        with opened_snapshot(folder / DATABASE, self._manifest.revision) as snapshot:
            yield snapshot

    def read_file(self, digest: str, *, most_bytes: int) -> bytes:
        return self._read(FILES + digest, digest, most_bytes)

    def stage_file(self, digest: str, staging: Staging, *, most_bytes: int | None = None) -> None:
        _verify(FILES + digest, staging.add_chunks(self._chunks(FILES + digest, most_bytes)), digest)

    def _read(self, name: str, digest: str, most_bytes: int) -> bytes:
        data = b"".join(self._chunks(name, most_bytes))
        _verify(name, hashlib.sha256(data).hexdigest(), digest)
        return data

    def _read_manifest(self) -> _Manifest:
        if MANIFEST not in self._zip.NameToInfo:
            raise BadInput(f"not an Earmark archive: it has no {MANIFEST}")
        try:
            fields = json.loads(b"".join(self._chunks(MANIFEST, _SMALL_BYTES)))
            if fields["format"] > _FORMAT:
                raise BadInput("written by a newer Earmark; upgrade to open it")
            return _Manifest.model_validate(fields)
        except (ValidationError, ValueError, TypeError, KeyError, RecursionError) as error:
            raise BadInput(f"its {MANIFEST} is damaged") from error

    def _chunks(self, name: str, most_bytes: int | None = None) -> Iterator[bytes]:
        """Never more bytes than the zip declares for the member."""
        if (member := self._zip.NameToInfo.get(name)) is None:
            raise BadInput(f"{name!r:.100} is missing from it")
        if most_bytes is not None:
            check_size(member.file_size, name, most_bytes=most_bytes)
        if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise BadInput(f"{name} is packed by an unusual method")  # which zipfile cannot bound
        try:
            with self._zip.open(member) as file:
                yield from file_chunks(file)
        except _ZIP_FAULTS as error:
            raise BadInput(f"{name} is damaged ({error})") from error


@contextmanager
def reading(path: Path, kind: Kind, *, name: str, limits: Settings | None = None) -> Iterator[ArchiveReader]:
    """Puts `name` before the message of any BadInput from the block."""
    opened = open_zip if limits else _open_backup
    with path.open("rb") as file, opened(file, name) as archive, naming_errors(name):
        if limits:
            _check_limits(archive.infolist(), limits)
        yield ArchiveReader(archive, kind)


def _open_backup(file: IO[bytes], name: str) -> zipfile.ZipFile:
    """Unlike an upload, a backup may hold any number of files."""
    try:
        return zipfile.ZipFile(file)
    except _ZIP_FAULTS as error:
        raise BadInput(f"{name}: not a zip, or a truncated one") from error


def _check_limits(members: list[zipfile.ZipInfo], limits: Settings) -> None:
    if len(members) > limits.max_files + _OTHER_MEMBERS:
        raise TooLarge(f"holds more than the limit of {limits.max_files} files (EARMARK_MAX_FILES)")
    if sum(member.file_size for member in members) > limits.max_upload_bytes:
        raise TooLarge(f"unpacks past the limit of {limits.max_upload_mb} MB (EARMARK_MAX_UPLOAD_MB)")


def _verify(name: str, found: str, expected: str | None) -> None:
    if found != expected:
        raise BadInput(f"{name} is damaged: it does not match its hash")
