"""The folder of a page of samples. A new run replaces what an earlier one wrote, and nothing else.

Each file proves where it is from: a clip is named after its checksum, and the page ends with its own.
So a file that the user has edited is theirs, and no list of files can go missing or out of date.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from earmark.errors import BadInput, file_errors

PAGE, CLIPS = "index.html", "clips"
_CLIP_NAME = re.compile(r"[0-9a-f]{20}\.flac")
_checksum = partial(hashlib.blake2b, digest_size=10, person=b"earmark samples")


class NewSite:
    """Gathers the files in a hidden folder, so that a run that fails leaves the earlier page whole."""

    def __init__(self, folder: Path, hidden: Path) -> None:
        self._folder, self._hidden = folder, hidden
        self._clips: set[str] = set()

    def add_clip(self, write: Callable[[Path], None]) -> str:
        """Returns its address, relative to the page."""
        write(unnamed := self._hidden / "clip")
        name = _clip_name(unnamed)
        unnamed.replace(self._hidden / name)
        self._clips.add(name)
        return f"{CLIPS}/{name}"

    def publish(self, html: str) -> None:
        clips = self._folder / CLIPS
        (self._hidden / PAGE).write_bytes(_signed(html.encode(errors="replace")))
        _check_replaceable(self._folder / PAGE, _is_own_page)  # again: the work may have taken minutes
        for name in self._clips:
            _check_replaceable(clips / name, _is_own_clip)
        clips.mkdir(exist_ok=True)
        for name in self._clips:
            (self._hidden / name).replace(clips / name)
        (self._hidden / PAGE).replace(self._folder / PAGE)
        for path in list(clips.iterdir()):
            if path.name not in self._clips and _is_own_clip(path):
                path.unlink()


@contextmanager
def new_site(folder: Path) -> Iterator[NewSite]:
    with file_errors(folder):
        for path in (folder, folder / CLIPS):
            if os.path.lexists(path) and not path.is_dir():
                raise BadInput(f"{path}: not a folder; choose another --out")
        if (folder / CLIPS).is_symlink():  # another page may play the clips that it leads to
            raise BadInput(f"{folder / CLIPS}: a link, and not the page's own folder; choose another --out")
        _check_replaceable(folder / PAGE, _is_own_page)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as hidden:
            yield NewSite(folder, Path(hidden))


def _check_replaceable(path: Path, is_own: Callable[[Path], bool]) -> None:
    if os.path.lexists(path) and not is_own(path):
        raise BadInput(
            f"{path}: `earmark samples` did not write it, or it was edited since; "
            "remove it, or choose another --out"
        )


def _signed(page: bytes) -> bytes:
    page = _with_plain_line_ends(page).rstrip()
    return page + f"\n<!-- earmark samples {_checksum(page).hexdigest()} -->\n".encode()


def _with_plain_line_ends(page: bytes) -> bytes:
    """Git changes them on Windows, which is no edit."""
    return re.sub(rb"\r+\n", b"\n", page)


def _is_own_page(path: Path) -> bool:
    if not _is_plain_file(path):
        return False
    page = _with_plain_line_ends(path.read_bytes())
    return page == _signed(page.rstrip().rpartition(b"\n")[0])


def _clip_name(path: Path) -> str:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, _checksum).hexdigest()}.flac"


def _is_own_clip(path: Path) -> bool:
    return bool(_CLIP_NAME.fullmatch(path.name)) and _is_plain_file(path) and path.name == _clip_name(path)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
