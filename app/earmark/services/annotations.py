"""Pitch-event labels and ready F0 contours for an experiment's audio."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import IO, Any, Literal

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, TooLarge
from earmark.formats.contours import CONTOUR_SUFFIXES, MAX_CONTOUR_BYTES, decode_contour
from earmark.formats.labels import LABEL_SUFFIXES, MAX_LABEL_BYTES, decode_events
from earmark.formats.names import clean_name
from earmark.formats.stimuli import Entry, upload_entries
from earmark.formats.text import check_size
from earmark.formats.utterances import pick_by_utterance
from earmark.methods.grouping import group_by
from earmark.metrics.options import Options
from earmark.services.context import Context
from earmark.services.records import Stimulus, load_experiment, load_stimuli, rescore_soon
from earmark.storage.database import upsert
from earmark.storage.schema import annotations

Kind = Literal["labels", "contour"]
_MOST_BYTES = 256 * 2**20  # all of an upload is held in memory until it is stored


@dataclass(frozen=True)
class Attached:
    added: int
    ignored: list[str]  # files of another kind, or that name no stimulus


def add_labels(
    context: Context, experiment_id: str, file: IO[bytes], name: str, *, tier: str | None
) -> Attached:
    """UTTERANCE.TextGrid and the like, for the reference's recordings. All or nothing."""
    with context.db.read() as connection:
        reference = load_experiment(connection, experiment_id).reference
    if reference is None:
        raise Conflict("labels mark the reference's recordings, and this experiment has no reference yet")

    def parse(entry: Entry, _: Stimulus) -> Any:
        check_size(entry.size, str(entry.path), most_bytes=MAX_LABEL_BYTES)
        return [astuple(event) for event in decode_events(entry.read(), str(entry.path), tier=tier)]

    return _attach(context, experiment_id, "labels", {reference: upload_entries(file, name)}, parse)


def add_contours(
    context: Context,
    experiment_id: str,
    file: IO[bytes],
    name: str,
    *,
    system: str | None,
    frame_ms: float | None,
) -> Attached:
    """SYSTEM/UTTERANCE.f0 and the like, to stand in for the tracker. All or nothing."""
    Options(frame_ms=frame_ms)

    def parse(entry: Entry, clip: Stimulus) -> Any:
        check_size(entry.size, str(entry.path), most_bytes=MAX_CONTOUR_BYTES)
        track = decode_contour(entry.read(), str(entry.path))
        times = track.times_within(clip.seconds, frame_ms=frame_ms, name=str(entry.path))
        return [times.tolist(), track.f0.tolist()]

    by_system = group_by(
        upload_entries(file, name), lambda entry: clean_name(system or entry.path.parent.name)
    )
    return _attach(context, experiment_id, "contour", by_system, parse)


def remove(context: Context, experiment_id: str, kind: Kind) -> None:
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        own = (annotations.c.experiment_id == experiment.id, annotations.c.kind == kind)
        connection.execute(annotations.delete().where(*own))
        rescore_soon(connection, experiment.id)


def counts(connection: sa.Connection, experiment_id: str) -> dict[tuple[str, str], int]:
    """By kind and system."""
    query = sa.select(annotations.c.kind, annotations.c.system, sa.func.count())
    query = query.where(annotations.c.experiment_id == experiment_id).group_by(
        *annotations.c["kind", "system"]
    )
    return {(kind, system): count for kind, system, count in connection.execute(query)}


def _attach(
    context: Context,
    experiment_id: str,
    kind: Kind,
    by_system: Mapping[str, Sequence[Entry]],
    parse: Callable[[Entry, Stimulus], Any],
) -> Attached:
    entries = [entry for own in by_system.values() for entry in own]
    if len(entries) > context.settings.max_files or sum(entry.size for entry in entries) > _MOST_BYTES:
        raise TooLarge(
            f"an upload of these holds up to {context.settings.max_files} files and {_MOST_BYTES // 2**20} MB"
        )
    with context.db.read() as connection:
        clips = load_stimuli(connection, load_experiment(connection, experiment_id).id)
    matched = _match(by_system, clips, LABEL_SUFFIXES if kind == "labels" else CONTOUR_SUFFIXES)
    if not matched:
        layout = "UTTERANCE.TextGrid" if kind == "labels" else "SYSTEM/UTTERANCE.f0, or name the `system`"
        raise BadInput(f"no file is named after a stimulus of this experiment. The layout is {layout}")
    rows = [_row(clip, kind, parse(entry, clip)) for clip, entry in matched.items()]
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        if not matched.keys() <= set(load_stimuli(connection, experiment.id)):
            raise Conflict("the audio changed during the upload; send it again")
        upsert(connection, annotations, rows)
        rescore_soon(connection, experiment.id)
    used = {entry.path for entry in matched.values()}
    return Attached(len(rows), [str(entry.path) for entry in entries if entry.path not in used])


def _match(
    by_system: Mapping[str, Sequence[Entry]], clips: Sequence[Stimulus], suffixes: Sequence[str]
) -> dict[Stimulus, Entry]:
    matched: dict[Stimulus, Entry] = {}
    for system, own in group_by(clips, lambda clip: clip.system).items():
        entries = {Path(entry.path): entry for entry in by_system.get(system, ())}
        found = pick_by_utterance(entries, suffixes, ranked=True)
        matched |= {clip: entries[found[clip.utterance]] for clip in own if clip.utterance in found}
    return matched


def _row(clip: Stimulus, kind: Kind, content: Any) -> dict[str, Any]:
    return {
        "experiment_id": clip.experiment_id,
        "system": clip.system,
        "utterance": clip.utterance,
        "kind": kind,
        "digest": hashlib.sha256(json.dumps(content).encode()).hexdigest(),
        "content": content,
    }
