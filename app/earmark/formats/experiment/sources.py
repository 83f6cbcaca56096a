"""Where the paths of an experiment file lead: to the disk, or only into a zip that came with it."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Protocol

from earmark.errors import BadInput
from earmark.formats.corpus.stimuli import Entry, Found, find_in_folder, find_in_upload, upload_entries


class Source(Protocol):
    def entry(self, path: str) -> Entry:
        """The file at this path."""

    def stimuli(self, path: str) -> Found:
        """What the folder or zip at this path holds."""

    def ignored_entry(self, path: str, ignored: str) -> Entry:
        """A file that `stimuli` listed as ignored."""


class Uploaded:
    """It stands for the audio's folder, whatever that is called in the file."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name

    def entry(self, path: str) -> Entry:
        """Enclosing folders are ignored."""
        wanted = _slashed(path)
        found = [e for e in self._by_name.get(wanted.name, ()) if f"/{e.path}".endswith(f"/{wanted}")]
        found = [entry for entry in found if entry.path == wanted] or found
        if len(found) != 1:
            raise BadInput(f"{path}: {'several such files' if found else 'no such file'} in {self._name}")
        return replace(found[0], path=wanted)

    def stimuli(self, path: str) -> Found:
        return find_in_upload(self._file, self._name, None)

    def ignored_entry(self, path: str, ignored: str) -> Entry:
        return self.entry(ignored)

    @cached_property
    def _by_name(self) -> dict[str, list[Entry]]:
        entries: dict[str, list[Entry]] = {}
        for entry in upload_entries(self._file, self._name):
            entries.setdefault(entry.path.name, []).append(entry)
        return entries


class OnDisk:
    """Zips stay open until `closing` ends."""

    def __init__(self, folder: Path, closing: ExitStack) -> None:
        self._folder, self._closing = folder, closing

    def entry(self, path: str) -> Entry:
        if not (file := self._resolve(path)).is_file():
            raise BadInput(f"{file}: {'not a file' if file.exists() else 'No such file or directory'}")
        return Entry.on_disk(_slashed(path), file)

    def stimuli(self, path: str) -> Found:
        return find_in_folder(own) if (own := self._resolve(path)).is_dir() else self._zip(own).stimuli(path)

    def ignored_entry(self, path: str, ignored: str) -> Entry:
        if not (own := self._resolve(path)).is_dir():
            return self._zip(own).entry(ignored)
        return self.entry(f"{path}/{ignored.partition('/')[2]}")  # it starts with the folder's name

    def _zip(self, path: Path) -> Uploaded:
        return Uploaded(self._closing.enter_context(path.open("rb")), str(path))

    def _resolve(self, path: str) -> Path:
        return self._folder / os.path.expanduser(_slashed(path))  # noqa: PTH111 (pathlib raises for ~nobody)


def find_web_root(config: Path, paths: Sequence[str]) -> Path | None:
    """Of the config's folder and those above it, the nearest under which most of the paths exist."""
    folders = [config.parent, *config.resolve().parents[1:]]
    counts = [sum((folder / _slashed(path)).is_file() for path in paths[:50]) for folder in folders]
    return folders[counts.index(max(counts))] if any(counts) else None


def _slashed(path: str) -> PurePosixPath:
    return PurePosixPath(path.replace("\\", "/"))
