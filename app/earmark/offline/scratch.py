"""Writes arrays and the members of zips to temporary files, which scoring's child processes can read."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import soundfile

from earmark.errors import BadInput
from earmark.formats.archives import MAX_ENTRIES
from earmark.formats.audio.decoding import read_audio
from earmark.formats.corpus.corpus import check_entries
from earmark.formats.corpus.sources import Entry
from earmark.formats.corpus.stimuli import is_plain_name
from earmark.offline.pairing import Inputs
from earmark.offline.scorer import audio_of


class Scratch:
    """The files are deleted when `closing` ends."""

    def __init__(self, closing: ExitStack) -> None:
        self._closing, self._count = closing, 0

    def arguments(self, audio: Sequence[Any], *, first_is_reference: bool) -> list[str]:
        """Audio in memory becomes the system `test`, or `test1`, `test2` and so on."""
        tests = len(audio) - 1 if first_is_reference else len(audio)
        names = ["test"] if tests == 1 else [f"test{number + 1}" for number in range(tests)]
        if first_is_reference:
            names.insert(0, "reference")
        return [
            os.fspath(one) if isinstance(one, str | os.PathLike) else f"{name}={self._write(one, name)}"
            for name, one in zip(names, audio, strict=True)
        ]

    def check_room(self, inputs: Inputs) -> None:
        files = [*inputs.corpus.files, *(inputs.references.values() if inputs.is_comparison else ())]
        entries = [*(file.entry for file in files), *inputs.corpus.prompts.values()]
        if zipped := [entry for entry in entries if entry.file is None]:
            check_entries(zipped, max_files=MAX_ENTRIES, max_bytes=shutil.disk_usage(self._folder).free)

    def path_of(self, entry: Entry) -> Path:
        if entry.file:
            return entry.file
        path = self._new_folder() / entry.path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(entry.chunks())
        except OSError as error:
            raise BadInput(f"{entry.path} cannot be unpacked: {error.strerror}") from error
        return path

    def without_its_paths(self, note: str) -> str:
        return re.sub(rf"{re.escape(str(self._folder))}.\d+.", "", note) if self._count else note

    def _write(self, audio: Any, system: str) -> Path:
        folder = self._new_folder()
        clips = audio if isinstance(audio, Mapping) else {"clip": audio}
        if not clips:
            raise BadInput(f"{system}: the dict holds no audio")
        for utterance, clip in clips.items():
            if not is_plain_name(name := str(utterance)) or re.search(r"^\.|[/\\]", name):
                raise BadInput(f"{system}: {name!r} cannot name an utterance; use what could name a file")
            is_path = isinstance(clip, str | os.PathLike)
            label = f"{system}/{name}" if clips is audio else f"the {system}"
            decoded = read_audio(Path(clip)) if is_path else audio_of(clip, label)
            soundfile.write(folder / f"{name}.wav", decoded.samples, decoded.rate, subtype="FLOAT")
        return folder if clips is audio else folder / "clip.wav"

    def _new_folder(self) -> Path:
        self._count += 1
        (folder := self._folder / str(self._count)).mkdir()
        return folder

    @cached_property
    def _folder(self) -> Path:
        return Path(self._closing.enter_context(tempfile.TemporaryDirectory(prefix="earmark-")))
