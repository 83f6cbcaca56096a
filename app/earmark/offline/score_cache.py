"""The scores of runs that use a model, kept on disk, so that the next run computes only what is new.

Each clip has one small file. A database would need locks, which a cluster's shared disk may not have.
"""

import hashlib
import json
import logging
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

from earmark.metrics import Metric, Score
from earmark.metrics.engine import Request

_NOT_ALWAYS_SIGNED = ("sweep", "cepstra_width", "align")  # they add columns, or apply to ready cepstra

log = logging.getLogger("earmark")


class ScoreCache:
    """`settings` are the options, and what the models say of themselves. The audio must be `Files`."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self._folder = Path(os.environ.get("EARMARK_CACHE") or home / "earmark") / "scores"
        self._settings, self._is_writable = settings, True
        self._digests: dict[Any, str] = {}

    def get(self, request: Request, metrics: Sequence[Metric]) -> dict[str, Score]:
        try:
            stored = self._read(request)
            keys = {metric.name: self._key(request, metric) for metric in metrics}
            return {name: Score(**stored[key]) for name, key in keys.items() if key in stored}
        except OSError:  # scoring will name the file that cannot be read
            return {}

    def put(self, request: Request, metrics: Sequence[Metric], scores: Mapping[str, Score]) -> None:
        """Only what a metric has signed, and no failure: another try may give a value."""
        kept = [
            metric for metric in metrics if scores[metric.name].signature and not scores[metric.name].failed
        ]
        if not (kept and self._is_writable):
            return
        try:
            new = {self._key(request, metric): asdict(scores[metric.name]) for metric in kept}
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            (path := self._path(request)).parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
                json.dump(self._read(request) | new, file, default=float)
            Path(file.name).replace(path)
        except OSError as error:
            self._is_writable = False
            log.warning(
                "Scores cannot be kept for the next run (%s). EARMARK_CACHE names another folder.", error
            )

    def _read(self, request: Request) -> dict[str, Any]:
        try:
            return dict(json.loads(self._path(request).read_bytes()))
        except (FileNotFoundError, ValueError):
            return {}

    def _path(self, request: Request) -> Path:
        digest = self._digest(request.test)
        return self._folder / digest[:2] / f"{digest}.json"

    def _key(self, request: Request, metric: Metric) -> str:
        parts: list[object] = [metric.signature(self._settings)]
        if not metric.model:
            parts += [self._settings[name] for name in _NOT_ALWAYS_SIGNED]
        for name in sorted(metric.reads(request.at_hand)):
            given = getattr(request, name)
            parts += [name, given if isinstance(given, str | None) else self._digest(given)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def _digest(self, files: Any) -> str:
        """Of the audio, and of the contours, labels and the like that go with it."""
        if files not in self._digests:
            hashes = [path and _file_hash(path) for path in astuple(files)]
            self._digests[files] = hashlib.sha256(json.dumps(hashes).encode()).hexdigest()
        return self._digests[files]


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
