"""Finds each utterance's files in a folder, by their stem."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePath

from earmark.errors import BadInput, file_errors
from earmark.formats.corpus.sources import is_hidden
from earmark.formats.names import clean_name


def utterance_name(path: PurePath, strip: Sequence[str] = ()) -> str:
    return without_affixes(clean_name(path.stem), strip)


def without_affixes(name: str, strip: Sequence[str]) -> str:
    for affix in map(clean_name, strip):
        name = (name.removesuffix(affix) if name.endswith(affix) else name.removeprefix(affix)) or name
    return name


def files_by_utterance(
    folder: Path, suffixes: Collection[str], *, strip: Sequence[str] = (), ranked: bool = False
) -> dict[str, Path]:
    with file_errors(folder):
        return pick_by_utterance(folder.iterdir(), suffixes, strip=strip, ranked=ranked)


def pick_by_utterance(
    paths: Iterable[Path], suffixes: Collection[str], *, strip: Sequence[str] = (), ranked: bool = False
) -> dict[str, Path]:
    """Of two files for one utterance, `ranked` takes the one whose suffix is listed first."""
    order = {suffix: rank if ranked else 0 for rank, suffix in enumerate(suffixes)}
    listed = [path for path in paths if path.suffix.lower() in order and not is_hidden(path.name)]
    files: dict[str, Path] = {}
    for path in sorted(listed, key=lambda path: (order[path.suffix.lower()], path)):
        twin = files.setdefault(name := utterance_name(path, strip), path)
        if twin != path and order[twin.suffix.lower()] == order[path.suffix.lower()]:
            raise BadInput(f"{twin} and {path}: two files with one name, {name}")
    return files


def strip_advice(names: Collection[str], others: Collection[str]) -> str:
    """The --strip options with which some of the two sides' names would pair, or "" if there are none."""
    left, right = _affixes(names), _affixes(others)
    choices = [[], *([affix] for affix in left + right), left, right, *([a, b] for a in left for b in right)]
    for strip in choices:
        sides = ({without_affixes(name, strip) for name in side} for side in (names, others))
        if set.intersection(*sides):
            return "".join(f" --strip={affix}" for affix in strip).strip()
    return ""


def _affixes(names: Collection[str]) -> list[str]:
    start = os.path.commonprefix(list(names))  # noqa: RUF071
    end = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    prefixes = [start[: mark.end()] for mark in re.finditer(r"[-_. ]", start)]
    return prefixes + [end[mark.start() :] for mark in re.finditer(r"[-_. ]", end)][::-1]
