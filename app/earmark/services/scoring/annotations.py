"""Pitch-event labels, ready F0 contours and measured EMA for an experiment's audio."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import IO, Any, Literal

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, TooLarge
from earmark.formats.corpus.files import pick_by_utterance
from earmark.formats.corpus.sources import Entry, upload_entries
from earmark.formats.ema.reader import EMA_SUFFIXES, MAX_EMA_BYTES, decode_ema
from earmark.formats.names import clean_name
from earmark.formats.text import check_size
from earmark.formats.tracks.contours import CONTOUR_SUFFIXES, MAX_CONTOUR_BYTES, decode_contour
from earmark.formats.tracks.labels import LABEL_SUFFIXES, MAX_LABEL_BYTES, decode_events
from earmark.methods.grouping import group_by
from earmark.metrics.options import Options
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment, load_stimuli, load_whole, rescore_soon
from earmark.services.core.records import Stimulus
from earmark.services.scoring import queries
from earmark.services.scoring.jobs import pack_ema

Kind = Literal["labels", "contour", "ema"]
_SUFFIXES = {"labels": LABEL_SUFFIXES, "contour": CONTOUR_SUFFIXES, "ema": EMA_SUFFIXES}
_MOST_FILE_BYTES = {"labels": MAX_LABEL_BYTES, "contour": MAX_CONTOUR_BYTES, "ema": MAX_EMA_BYTES}
MAX_UPLOAD_BYTES = 256 * 2**20  # as files, and again once read: all is held in memory until it is stored


@dataclass(frozen=True)
class Attached:
    added: int
    ignored: list[str]  # files of another kind, or that name no stimulus


def add_labels(
    context: Context, experiment_id: str, file: IO[bytes], name: str, *, tier: str | None
) -> Attached:
    """UTTERANCE.TextGrid and the like, for the reference's recordings. All or nothing."""
    reference = _reference(context, experiment_id)

    def parse(entry: Entry, _: Stimulus) -> Any:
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
    Options(frame_ms=frame_ms)  # checks its range

    def parse(entry: Entry, clip: Stimulus) -> Any:
        track = decode_contour(entry.read(), str(entry.path))
        times = track.times_within(clip.seconds, frame_ms=frame_ms, name=str(entry.path))
        return [times.tolist(), track.f0.tolist()]

    by_system = group_by(
        upload_entries(file, name), lambda entry: clean_name(system or entry.path.parent.name)
    )
    return _attach(context, experiment_id, "contour", by_system, parse)


def add_ema(context: Context, experiment_id: str, entries: Sequence[Entry]) -> Attached:
    """UTTERANCE.ema and the like, measured while the reference was recorded. All or nothing."""

    def parse(entry: Entry, _: Stimulus) -> Any:
        return pack_ema(decode_ema(entry.read(), str(entry.path)))

    return _attach(context, experiment_id, "ema", {_reference(context, experiment_id): entries}, parse)


def remove(context: Context, experiment_id: str, kind: Kind) -> None:
    with changing(context, experiment_id) as connection:
        queries.delete_annotations(connection, experiment_id, kind)


@contextmanager
def changing(context: Context, experiment_id: str, clips: Iterable[Stimulus] = ()) -> Iterator[sa.Connection]:
    """The transaction that changes annotations. `clips`: those that an upload was matched with."""
    with context.db.write() as connection:
        experiment = load_whole(connection, experiment_id, "change them", lock=True)
        audio_now = {clip.key: clip.audio for clip in load_stimuli(connection, experiment.id)}
        if any(audio_now.get(clip.key) != clip.audio for clip in clips):
            raise Conflict("the audio changed during the upload; send it again")
        yield connection
        rescore_soon(connection, experiment.id)


def _reference(context: Context, experiment_id: str) -> str:
    with context.db.read() as connection:
        reference = load_experiment(connection, experiment_id).reference
    if reference is None:
        raise Conflict(
            "labels and EMA belong to the reference's recordings, and this experiment has no reference"
        )
    return reference


def _attach(
    context: Context,
    experiment_id: str,
    kind: Kind,
    by_system: Mapping[str, Sequence[Entry]],
    parse: Callable[[Entry, Stimulus], Any],
) -> Attached:
    entries = [entry for of_system in by_system.values() for entry in of_system]
    with context.db.read() as connection:
        clips = load_stimuli(connection, load_whole(connection, experiment_id, "upload them").id)
    matched = _match(by_system, clips, _SUFFIXES[kind])
    if not matched:
        layout = f"UTTERANCE{_SUFFIXES[kind][0]}"
        if kind == "contour":
            layout = "SYSTEM/UTTERANCE.f0, or name the `system`"
        raise BadInput(f"no file is named after a stimulus of this experiment. The layout is {layout}")
    for _, entry in matched:
        check_size(entry.size, str(entry.path), most_bytes=_MOST_FILE_BYTES[kind])
    _check_total(sum(entry.size for _, entry in matched), "hold")
    rows, size = [], 0
    for clip, entry in matched:
        stored = json.dumps(parse(entry, clip))
        size += len(stored)  # two points of F0 can stand for minutes of frames
        _check_total(size, "expand to")
        rows.append(queries.annotation_row(clip.experiment_id, clip.key, kind, stored))
    with changing(context, experiment_id, (clip for clip, _ in matched)) as connection:
        queries.save_annotations(connection, rows)
    used = {entry.path for _, entry in matched}
    return Attached(len(rows), [str(entry.path) for entry in entries if entry.path not in used])


def _check_total(size: int, verb: str) -> None:
    if size > MAX_UPLOAD_BYTES:
        limit = f"{MAX_UPLOAD_BYTES // 2**20} MB"
        raise TooLarge(f"these files {verb} more than the limit of {limit} an upload; send them in parts")


def _match(
    by_system: Mapping[str, Sequence[Entry]], clips: Sequence[Stimulus], suffixes: Sequence[str]
) -> list[tuple[Stimulus, Entry]]:
    matched = []
    for system, system_clips in group_by(clips, lambda clip: clip.system).items():
        entries = {Path(entry.path): entry for entry in by_system.get(system, ())}
        found = pick_by_utterance(entries, suffixes, ranked=True)
        matched += [
            (clip, entries[found[clip.utterance]]) for clip in system_clips if clip.utterance in found
        ]
    return matched
