"""Writes output files all or none, and never overwrites a file."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import BadInput, file_errors


@contextmanager
def staged(folder: Path, paths: Sequence[Path]) -> Iterator[Path]:
    """Gives a hidden folder to write the relative `paths` in. They move to `folder` if all goes well."""
    _check_free(folder, paths)
    with file_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
            yield Path(staging)
            _check_free(folder, paths)  # the work may have taken minutes
            for path in paths:
                (folder / path).parent.mkdir(exist_ok=True)
                Path(staging, path).replace(folder / path)


def _check_free(folder: Path, paths: Sequence[Path]) -> None:
    if taken := next((folder / path for path in paths if os.path.lexists(folder / path)), None):
        raise BadInput(f"{taken}: it exists already; remove it, or choose another --out")
