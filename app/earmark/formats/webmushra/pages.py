"""The pages of a webMUSHRA config, and what their stimuli stand for."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from earmark.formats.corpus.ids import path_parts
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.formats.experiment.documents import Document, KeyPath
from earmark.formats.experiment.yaml_slips import QUOTE_IT
from earmark.formats.tables.table import some_of

REFERENCE = "reference"
METHODS = {
    "mushra": "mushra",
    "paired_comparison": "abx",
    "bs1116": "dmos",
    "likert_single_stimulus": "mos",
    "likert_multi_stimulus": "mos",
}
_TRAINING = re.compile(r"(?<![a-z])(train(ing)?|practi[cs]e|familiari[sz]ation|warm.?up)(?![a-z])", re.I)
_PLACEHOLDER = re.compile(r"(c|cond|condition|s|stim|stimulus|sample)?[ _-]?\d+|[a-z]", re.I)


@dataclass(frozen=True)
class Part:
    """A map in the config, which remembers the keys that were asked for."""

    document: Document
    path: KeyPath
    values: dict[str, Any]
    shuffled: bool = False
    used: set[str] = field(default_factory=set)

    def take(self, key: str) -> Any:
        self.used.add(key)
        return self.values.get(key)

    def text(self, key: str) -> str:
        if isinstance(value := self.take(key), list | dict):
            raise self.document.error((*self.path, key), f"{key} must be text; {QUOTE_IT}")
        return value or ""

    def flag(self, key: str) -> bool:
        return self.text(key).lower() == "true"

    def parts(self, *keys: str | int) -> list["Part"]:
        """The maps in the list at these keys."""
        items: Any = self.take(str(keys[0])) or []
        for key in keys[1:]:
            items = items[int(key)]
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self.document.error((*self.path, *keys), f"{keys[0]} must be a list of keys with values")
        return [Part(self.document, (*self.path, *keys, at), item) for at, item in enumerate(items)]

    def unused(self) -> list[str]:
        """The keys that were never read, and that switch something on."""
        idle = (None, "", "false", "False")
        return [key for key, value in self.values.items() if key not in self.used and value not in idle]

    @property
    def kind(self) -> str:
        return self.text("type").lower()

    @property
    def title(self) -> str:
        """For a message."""
        return f"{self.text('id') or self.kind} (line {self.document.line(self.path)})"

    @property
    def is_training(self) -> bool:
        """A name of over four words is not searched, since it may be the sentence that is heard."""
        name = str(self.values.get("name"))
        return bool(_TRAINING.search(f"{self.text('id')} {name if len(name.split()) <= 4 else ''}"))

    def stimuli(self) -> dict[str, str]:
        stimuli = self.take("stimuli")
        for key, value in self.values.items():
            is_audio = isinstance(value, str) and PurePosixPath(value).suffix.lower() in AUDIO_SUFFIXES
            if is_audio and key not in {REFERENCE, "stimuli", "id", "name", "content"}:
                advice = "if it is a stimulus, indent it under `stimuli:`; else remove it"
                raise self.document.error(
                    (*self.path, key), f"`{key}:` names audio outside stimuli; {advice}"
                )
        if not (stimuli and isinstance(stimuli, dict) and all(isinstance(p, str) for p in stimuli.values())):
            raise self.document.error((*self.path, "stimuli"), "this page needs stimuli, as `name: path`")
        return stimuli


@dataclass(frozen=True)
class Clip:
    system: str
    utterance: str
    file: str
    page: KeyPath
    path: KeyPath  # of the file's name in the config


def titles(pages: Sequence[Part]) -> str:
    return some_of([page.title for page in pages])


def all_pages(config: Part) -> list[Part]:
    if not isinstance(pages := config.take("pages"), list):
        raise config.document.error(("pages",), "pages must be a list")
    return list(_flatten(config.document, pages, ("pages",), shuffled=False))


def _flatten(document: Document, items: list[Any], path: KeyPath, *, shuffled: bool) -> Iterator[Part]:
    shuffled = shuffled or items[:1] == ["random"]
    for at, item in enumerate(items):
        if isinstance(item, list):
            yield from _flatten(document, item, (*path, at), shuffled=shuffled)
        elif isinstance(item, dict) and item.get("type"):
            yield Part(document, (*path, at), item, shuffled)
        elif item not in (None, "random"):
            raise document.error((*path, at), "a page needs a type")


def name_clips(
    pages: Sequence[Part], notes: list[str], *, referenced: bool, in_pairs: bool
) -> list[list[Clip]]:
    """Each utterance's clips. A page is one utterance; `in_pairs`, one for each of its stimuli."""
    if not referenced and (foldered := _by_folders(pages)):
        notes.append("Systems are named after the files' folders, and utterances after the files.")
        return [[clip] for clip in foldered]
    taken: set[str] = set()
    utterances = []
    for number, (page, systems) in enumerate(zip(pages, _system_names(pages, notes), strict=True), 1):
        stimuli, stem = page.stimuli(), page.text("id") or f"page{number}"
        if referenced and (not page.text(REFERENCE) or REFERENCE in systems.values()):
            raise page.document.error(page.path, "this page needs a reference, and no stimulus of that name")
        apart = in_pairs and len(stimuli) > 1
        for keys in [[key] for key in stimuli] if apart else [list(stimuli)]:
            name = f"{stem}-{systems[keys[0]]}" if apart else stem
            while name in taken:  # webMUSHRA lets pages share an id
                name = f"{name}-{number}"
            taken.add(name)
            clips = [
                Clip(systems[key], name, stimuli[key], page.path, (*page.path, "stimuli", key))
                for key in keys
            ]
            if referenced:
                reference = Clip(REFERENCE, name, page.text(REFERENCE), page.path, (*page.path, REFERENCE))
                clips.insert(0, reference)
            utterances.append(clips)
    return utterances


def _by_folders(pages: Sequence[Part]) -> list[Clip]:
    """If no two files share a name in the config, only SYSTEM/UTTERANCE.wav can tell the systems."""
    clips = []
    for page in pages:
        for key, file in page.stimuli().items():
            path = PurePosixPath(file)
            clips.append(Clip(path.parent.name, path.stem, file, page.path, (*page.path, "stimuli", key)))
    one_each = len({clip.path[-1] for clip in clips}) == len(clips) or len(clips) == len(pages)
    systems, distinct = {clip.system for clip in clips}, {(clip.system, clip.utterance) for clip in clips}
    gridded = all(systems) and len({clip.utterance for clip in clips}) < len(clips) == len(distinct)
    return clips if one_each and gridded and 1 < len(systems) < len(clips) else []


def _system_names(pages: Sequence[Part], notes: list[str]) -> list[dict[str, str]]:
    """Names such as C1 may stand for another processing on each page; then the files' names tell which."""
    as_typed = [{key: key for key in page.stimuli()} for page in pages]
    placeholders = list(filter(_PLACEHOLDER.fullmatch, dict.fromkeys(chain(*as_typed))))
    by_files = [_what_differs(page.stimuli()) for page in pages]
    meanings = {
        key: list(dict.fromkeys(names[key] for names in by_files if key in names)) for key in placeholders
    }
    if not (changing := [key for key in placeholders if len(meanings[key]) != 1]) or len(pages) == 1:
        return as_typed
    uses = Counter(name for names in by_files for name in names.values())
    if not all(by_files) or REFERENCE in uses or sum(count == 1 for count in uses.values()) > len(uses) / 2:
        notes.append(
            f"Check that each of {some_of(changing)} is one system on all pages: the report pools them."
        )
        return as_typed
    listed = "; ".join(f"{key} is {' or '.join(meanings[key])}" for key in changing)
    notes.append(
        f"Systems are named after their files, since a name changes its meaning between pages: {listed}."
    )
    return by_files


def _what_differs(stimuli: dict[str, str]) -> dict[str, str]:
    """Each path without the words that all have at its ends. Empty if that does not tell them apart."""
    words = [re.split(r"(?<=[-_ /])|(?=[-_ /])", "/".join(path_parts(file))) for file in stimuli.values()]
    for _ in ("start", "end"):
        shared = min(len(os.path.commonprefix(words)), min(map(len, words)) - 1)  # noqa: RUF071
        words = [path[shared:][::-1] for path in words]
    names = ["".join(path).strip("-_ /").replace("/", "-") for path in words]
    return dict(zip(stimuli, names, strict=True)) if all(names) and 1 < len(names) == len(set(names)) else {}
