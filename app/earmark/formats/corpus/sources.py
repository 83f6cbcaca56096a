"""Where a user's paths lead: to the disk, or only into an upload."""

# pathlib raises for a name that is too long and for ~nobody, where os.path does not.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113

import os
import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os.path import exists, expanduser, isdir, isfile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from earmark.errors import BadInput
from earmark.formats.archives import check_entry_count, file_chunks, open_zip, unpack, unpack_chunks

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".ods")  # these are zips too


class NoSuchFile(BadInput):
    """A path in a user's file that leads to no file."""


@dataclass(frozen=True)
class Entry:
    """A file on disk or in an upload. Nothing is read until it is asked for."""

    path: PurePosixPath  # for messages and names
    size: int
    read: Callable[[], bytes]
    stream: Callable[[], Iterable[bytes]] | None = None  # the same bytes, a part at a time
    file: Path | None = None  # if it is on disk

    @classmethod
    def on_disk(cls, file: Path, path: PurePosixPath | None = None) -> "Entry":
        def stream() -> Iterator[bytes]:
            with file.open("rb") as opened:
                yield from file_chunks(opened)

        size = file.stat().st_size if file.is_file() else 0
        return cls(path or PurePosixPath(file), size, file.read_bytes, stream, file)

    def chunks(self) -> Iterable[bytes]:
        return self.stream() if self.stream else [self.read()]

    @property
    def name(self) -> str:
        """The path by which the user finds it."""
        return str(self.file or self.path)

    def location(self) -> PurePosixPath:
        """Equal for two entries of one file, however its folder was spelled."""
        return PurePosixPath(os.path.realpath(self.file.parent), self.file.name) if self.file else self.path


class Uploaded:
    """A zip or a single file. No path leads out of it."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self.name = file, name
        self.is_zip = _is_zip(file, name)

    @cached_property
    def entries(self) -> list[Entry]:
        return upload_entries(self._file, self.name)

    def entry(self, path: str) -> Entry:
        return replace(self.linked(path), path=slashed(path))

    def linked(self, path: str, origin: Entry | None = None) -> Entry:
        """The file that `origin` names by this path. Folders that enclose the path are ignored."""
        start = origin.path.parent if origin else PurePosixPath()
        exact = PurePosixPath(posixpath.normpath(start / slashed(path)))
        found = [entry for entry in self._ending_in(exact.parts) if entry.path == exact]
        inner = PurePosixPath(posixpath.normpath(slashed(path))).parts
        found = found or self._ending_in(tuple(part for part in inner if part != ".."))
        if len(found) != 1:
            raise NoSuchFile(f"{path}: {'several such files' if found else 'no such file'} in {self.name}")
        return found[0]

    def folder(self, path: str) -> list[Entry]:
        """The files directly in this folder."""
        return [entry for entry in self.entries if f"/{entry.path.parent}".endswith(f"/{slashed(path)}")]

    def _ending_in(self, parts: tuple[str, ...]) -> list[Entry]:
        """Up to two files whose paths end so. One that has exactly this path comes first."""
        at = bisect_left(self._by_ending, parts[::-1], key=_backwards)
        return [entry for entry in self._by_ending[at : at + 2] if entry.path.parts[-len(parts) :] == parts]

    @cached_property
    def _by_ending(self) -> list[Entry]:
        return sorted(self.entries, key=_backwards)


def _backwards(entry: Entry) -> tuple[str, ...]:
    return entry.path.parts[::-1]


class OnDisk:
    """Paths start at `folder`. Zips stay open until `closing` ends."""

    def __init__(self, folder: Path = Path(), closing: ExitStack | None = None) -> None:
        self._folder, self._closing = folder, closing or ExitStack()

    def entry(self, path: str) -> Entry:
        if not isfile(file := self.resolve(path)):
            cause = "not a file" if exists(file) else "No such file or directory"
            raise NoSuchFile(f"{file}: {cause}")
        return Entry.on_disk(file, slashed(path))

    def linked(self, path: str, origin: Entry | None = None) -> Entry:
        """The file that `origin` names by this path, which starts at its folder."""
        return (OnDisk(origin.file.parent) if origin and origin.file else self).entry(path)

    def folder(self, path: str) -> list[Entry]:
        """The files directly in this folder; none if it is no folder."""
        files = sorted(filter(isfile, self.resolve(path).glob("*"))) if self.is_folder(path) else []
        return [Entry.on_disk(file, slashed(path) / file.name) for file in files]

    def is_folder(self, path: str) -> bool:
        return isdir(self.resolve(path))

    def exists(self, path: str) -> bool:
        return exists(self.resolve(path))

    def open_zip(self, path: Path) -> Uploaded:
        return Uploaded(self._closing.enter_context(path.open("rb")), str(path))

    def resolve(self, path: str) -> Path:
        return self._folder / expanduser(slashed(path))


Source = OnDisk | Uploaded


def slashed(path: str) -> PurePosixPath:
    return PurePosixPath(path.replace("\\", "/"))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in {"__MACOSX", "Thumbs.db", "desktop.ini"}


def folder_entries(folder: Path) -> list[Entry]:
    """Every visible file under it. Their paths start with the folder's name."""
    entries, seen, root = [], 0, folder.resolve().name.lstrip(".")
    for parent, folders, names in os.walk(folder, followlinks=True):
        check_entry_count(seen := seen + len(folders) + len(names), str(folder))
        here = Path(parent)
        above = {step.resolve() for step in [here, *here.parents]}
        folders[:] = [f for f in folders if not is_hidden(f) and (here / f).resolve() not in above]
        inside = PurePosixPath(root, *here.relative_to(folder).parts)
        entries += [Entry.on_disk(here / name, inside / name) for name in names if not is_hidden(name)]
    return entries


def find_folder(entries: Iterable[Entry], path: str) -> PurePosixPath | None:
    """In a zip, which may enclose this path in further folders, or start at one of the path's own."""
    homes = {entry.path.parent for entry in entries}
    folders = {folder for home in homes for folder in (home, *home.parents)}
    enclosing = os.path.commonprefix([home.parts for home in homes])  # noqa: RUF071 (tuples of names)
    parts = slashed(path).parts
    candidates = (
        PurePosixPath(*enclosing[:depth], *parts[start:])
        for start in range(len(parts) or 1)
        for depth in range(len(enclosing) + 1)
    )
    return next((folder for folder in candidates if folder in folders), None)


def upload_entries(file: IO[bytes], name: str) -> list[Entry]:
    """What a zip holds, or the one file."""
    if _is_zip(file, name):
        return _zip_entries(file, name)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return [Entry(PurePosixPath(PureWindowsPath(name).name), size, file.read, partial(file_chunks, file))]


def _is_zip(file: IO[bytes], name: str) -> bool:
    file.seek(0)
    starts_as_zip = file.read(4) in {b"PK\x03\x04", b"PK\x05\x06"}
    return name.lower().endswith(".zip") or (starts_as_zip and not name.lower().endswith(_WORKBOOKS))


def _zip_entries(file: IO[bytes], name: str) -> list[Entry]:
    archive = open_zip(file, name)
    entries = []
    for member in archive.infolist():
        path = PureWindowsPath(member.filename)  # takes both kinds of slash
        if path.root or ".." in path.parts:
            raise BadInput(f"{name}: the path {member.filename} leaves the zip's folder")
        inside = slashed(member.filename)
        if not member.filename.endswith(("/", "\\")) and not any(map(is_hidden, inside.parts)):
            read, stream = partial(unpack, archive, member), partial(unpack_chunks, archive, member)
            entries.append(Entry(inside, member.file_size, read, stream))
    return entries
