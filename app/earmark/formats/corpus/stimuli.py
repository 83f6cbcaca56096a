"""Finds SYSTEM/UTTERANCE.wav in a folder, a zip or a single file."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from earmark.errors import BadInput, TooLarge
from earmark.formats.archives import check_entry_count
from earmark.formats.audio.decoding import check_file_size
from earmark.formats.corpus.layouts import LAYOUT, check_layout, check_not_one_system
from earmark.formats.corpus.records import speaker_and_stem
from earmark.formats.corpus.sources import Entry as Entry
from earmark.formats.corpus.sources import _is_zip
from earmark.formats.corpus.sources import is_hidden as is_hidden
from earmark.formats.corpus.sources import upload_entries as upload_entries
from earmark.formats.names import clean_name, natural_key

# Unreadable kinds are listed too, so that they are refused by name instead of passed over.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".sph"}
    | {".nist", ".caf", ".w64", ".rf64", ".m4a", ".mp4", ".aac", ".webm", ".wma"}
)
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class StimulusFile:
    system: str
    utterance: str
    entry: Entry
    speaker: str | None = None  # if its folder names one


def is_audio(entry: Entry) -> bool:
    return entry.path.suffix.lower() in AUDIO_SUFFIXES


def audio_among(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if is_audio(entry)]


def name_utterances(files: Sequence[StimulusFile]) -> list[StimulusFile]:
    """If speakers share a stem, every utterance is named SPEAKER_STEM. No two files then have one name."""
    spoken = {(file.utterance, file.speaker) for file in files if file.speaker}
    if len(spoken) > len({stem for stem, _ in spoken}):
        files = [replace(file, utterance=speaker_and_stem(file.speaker, file.utterance)) for file in files]
    distinct: dict[tuple[str, str], StimulusFile] = {}
    for file in files:
        if (twin := distinct.setdefault((file.system, file.utterance), file)).entry.name != file.entry.name:
            raise BadInput(
                f"{twin.entry.name} and {file.entry.name}: two files with one name, "
                f"{file.system}/{file.utterance}"
            )
    return list(distinct.values())


def check_file(file: StimulusFile) -> None:
    if file.entry.file and not file.entry.file.is_file():
        raise BadInput(f"{file.entry.file}: not a regular file, or a link to nothing")
    if not (is_plain_name(file.system) and is_plain_name(file.utterance)):
        raise BadInput(f"{str(file.entry.path)!r}: a name needs 1-{MAX_NAME_LENGTH} printable characters")


def is_plain_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and not any(c < " " or "\ud800" <= c <= "\udfff" for c in name)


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
        return _arrange(upload_entries(file, name), name, system)
    if not system:
        raise BadInput(f"{name}: not a zip. Send a zip of SYSTEM/UTTERANCE.wav, or name this file's `system`")
    return Found([_stimulus(system, entry) for entry in upload_entries(file, name)], [])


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
