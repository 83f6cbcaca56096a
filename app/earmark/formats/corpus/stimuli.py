"""Finds SYSTEM/UTTERANCE.wav in a folder, a zip or a single file."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from earmark.errors import BadInput, TooLarge
from earmark.formats.archives import check_entry_count, file_chunks, open_zip, unpack, unpack_chunks
from earmark.formats.audio.decoding import check_file_size
from earmark.formats.corpus.layouts import LAYOUT, check_layout, check_not_one_system
from earmark.formats.names import clean_name, natural_key

# Unreadable kinds are listed too, so that they are refused by name instead of passed over.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".sph"}
    | {".nist", ".caf", ".w64", ".rf64", ".m4a", ".mp4", ".aac", ".webm", ".wma"}
)
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Entry:
    path: PurePosixPath
    size: int
    read: Callable[[], bytes]
    stream: Callable[[], Iterable[bytes]] | None = None  # the same bytes, a part at a time

    @classmethod
    def on_disk(cls, path: PurePosixPath, file: Path) -> "Entry":
        def stream() -> Iterator[bytes]:
            with file.open("rb") as opened:
                yield from file_chunks(opened)

        return cls(path, file.stat().st_size, file.read_bytes, stream)

    def chunks(self) -> Iterable[bytes]:
        return self.stream() if self.stream else [self.read()]


@dataclass(frozen=True)
class StimulusFile:
    system: str
    utterance: str
    entry: Entry


@dataclass(frozen=True)
class Found:
    files: list[StimulusFile]
    ignored: list[str]  # visible files that are not named like audio

    def check_limits(self, *, max_files: int, max_bytes: int) -> None:
        if len(self.files) > max_files:
            raise TooLarge(f"{len(self.files)} audio files are more than the limit of {max_files}")
        for file in self.files:
            check_file_size(file.entry.size, str(file.entry.path))
        if (total := sum(file.entry.size for file in self.files)) > max_bytes:
            raise TooLarge(
                f"the audio unpacks to {total / 2**20:.0f} MB, past the limit of {max_bytes // 2**20} MB"
            )


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in {"__MACOSX", "Thumbs.db", "desktop.ini"}


def find_in_folder(folder: Path) -> Found:
    entries, seen, root = [], 0, folder.resolve().name.lstrip(".")
    for parent, folders, names in os.walk(folder, followlinks=True):
        check_entry_count(seen := seen + len(folders) + len(names), str(folder))
        here = Path(parent)
        above = {step.resolve() for step in [here, *here.parents]}
        folders[:] = [f for f in folders if not is_hidden(f) and (here / f).resolve() not in above]
        for path in (here / name for name in names if not is_hidden(name)):
            if not path.is_file():
                raise BadInput(f"{path}: not a regular file, or a link to nothing")
            inside = PurePosixPath(root, *path.relative_to(folder).parts)
            entries.append(Entry.on_disk(inside, path))
    return _arrange(entries, str(folder), None, root)


def find_in_upload(file: IO[bytes], name: str, system: str | None) -> Found:
    """A zip of systems' folders, or one audio file of `system`."""
    if _is_zip(file, name):
        return _arrange(_zip_entries(file, name), name, system)
    if not system:
        raise BadInput(f"{name}: not a zip. Send a zip of SYSTEM/UTTERANCE.wav, or name this file's `system`")
    return Found([_stimulus(system, entry) for entry in upload_entries(file, name)], [])


def upload_entries(file: IO[bytes], name: str) -> list[Entry]:
    """What a zip holds, or the one file."""
    if _is_zip(file, name):
        return _zip_entries(file, name)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return [Entry(PurePosixPath(PureWindowsPath(name).name), size, file.read, partial(file_chunks, file))]


def _is_zip(file: IO[bytes], name: str) -> bool:
    file.seek(0)
    return file.read(4) in {b"PK\x03\x04", b"PK\x05\x06"} or name.lower().endswith(".zip")


def _zip_entries(file: IO[bytes], name: str) -> list[Entry]:
    archive = open_zip(file, name)
    entries = []
    for member in archive.infolist():
        path = PureWindowsPath(member.filename)  # takes both kinds of slash
        if path.root or ".." in path.parts:
            raise BadInput(f"{name}: the path {member.filename} leaves the zip's folder")
        inside = PurePosixPath(member.filename.replace("\\", "/"))
        if not member.filename.endswith(("/", "\\")) and not any(map(is_hidden, inside.parts)):
            read, stream = partial(unpack, archive, member), partial(unpack_chunks, archive, member)
            entries.append(Entry(inside, member.file_size, read, stream))
    return entries


def _arrange(entries: Iterable[Entry], source: str, loose_system: str | None, root: str = "") -> Found:
    """`root` is the name of the folder that was given, with which the paths then start."""
    ordered = sorted(entries, key=lambda entry: natural_key(str(entry.path)))
    audio = [entry for entry in ordered if entry.path.suffix.lower() in AUDIO_SUFFIXES]
    ignored = [str(entry.path) for entry in ordered if entry.path.suffix.lower() not in AUDIO_SUFFIXES]
    if not audio:
        hint = f" ({ignored[0]} is not audio)" if ignored else ""
        raise BadInput(f"{source}: no audio files found{hint}. {LAYOUT}")
    check_layout([entry.path for entry in audio], source, loose_system)
    if not loose_system:
        check_not_one_system([entry.path.relative_to(root) for entry in audio], source)
    files: dict[tuple[str, str], StimulusFile] = {}
    homes: dict[str, PurePosixPath] = {}
    for entry in audio:
        folder = entry.path.parent
        file = _stimulus(loose_system or folder.name, entry)
        if twin := files.get((file.system, file.utterance)):
            raise BadInput(
                f"{twin.entry.path} and {entry.path}: two files with one name, {file.system}/{file.utterance}"
            )
        if homes.setdefault(file.system, folder) != folder:
            raise BadInput(f"{homes[file.system]} and {folder}: two folders for one system, {file.system}")
        files[file.system, file.utterance] = file
    return Found(list(files.values()), ignored)


def _stimulus(system: str, entry: Entry) -> StimulusFile:
    file = StimulusFile(clean_name(system), clean_name(entry.path.stem), entry)
    for name in (file.system, file.utterance):
        if not 0 < len(name) <= MAX_NAME_LENGTH or any(c < " " or "\ud800" <= c <= "\udfff" for c in name):
            raise BadInput(f"{str(entry.path)!r}: a name needs 1-{MAX_NAME_LENGTH} printable characters")
    return file
