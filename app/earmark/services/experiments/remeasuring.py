"""Measures stored clips again. 0.1.0 read only a part of some, and stored that part's length and levels."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace

import sqlalchemy as sa

from earmark.errors import BadInput, NotFound
from earmark.methods.grouping import group_by
from earmark.services.core.records import (
    Measures,
    Stimulus,
    forget_scores,
    has_ratings,
    load_experiment,
    load_stimuli,
)
from earmark.services.listening import examples
from earmark.services.listening.pool import has_pool
from earmark.services.playback import levels
from earmark.services.playback.measuring import measure_stored
from earmark.storage.database import Database, take_turn
from earmark.storage.files.audio_store import AudioStore
from earmark.storage.schema import now, stimuli

_PADDING_SECONDS = 0.1  # what an encoder adds, and decoders may differ about

log = logging.getLogger("earmark")


def measure_pending(db: Database, store: AudioStore) -> None:
    """Each experiment is done in one transaction. Clips that the store cannot give wait for the next call."""
    with db.read() as connection:
        rows = connection.execute(sa.select(stimuli).where(~stimuli.c.measured)).mappings()
        pending = [Stimulus(**row) for row in rows]
    if pending:
        log.warning("Checking %d clips that an earlier release stored. This is done once.", len(pending))
    known: dict[str, Measures] = {}
    store_is_away = False
    for experiment_id, clips in group_by(pending, lambda clip: clip.experiment_id).items():
        for clip in clips:
            if clip.audio in known or store_is_away:
                continue
            try:
                known[clip.audio] = _measure_again(store, clip)
            except OSError as error:
                log.warning(
                    "%s is checked at the next start: %s (%s)", clip.filename, error.strerror, error.filename
                )
                store_is_away = _is_away(store)
        with db.write() as connection:
            take_turn(connection, "measuring")  # two at once would lock experiments in different orders
            with suppress(NotFound):  # deleted meanwhile
                store_measures(connection, experiment_id, known)


def store_measures(connection: sa.Connection, experiment_id: str, known: Mapping[str, Measures]) -> None:
    """By the audio's digest, with all that follows from them."""
    experiment = load_experiment(connection, experiment_id, lock=True)
    before, rated = load_stimuli(connection, experiment.id), has_ratings(connection, experiment.id)
    for digest, clip in {clip.audio: clip for clip in before if clip.audio in known}.items():
        measures = known[digest]
        values = asdict(measures) | {"measured": True}
        if rated and measures.seconds > clip.seconds + _PADDING_SECONDS:
            values |= {"cut_seconds": clip.seconds, "cut_until": now()}
        if (measures.seconds, measures.fault is None) != (clip.seconds, clip.fault is None):
            forget_scores(connection, digest)
        own = (stimuli.c.experiment_id == experiment.id, stimuli.c.audio == digest)
        connection.execute(stimuli.update().where(*own).values(values))
    if rated:
        levels.keep_levels(connection, experiment, before)
    else:
        levels.set_levels(connection, experiment)
    if experiment.examples is None and has_pool(connection, experiment.id):
        examples.settle(connection, experiment)


def _is_away(store: AudioStore) -> bool:
    try:
        store.check()
    except OSError:
        return True
    return False


def _measure_again(store: AudioStore, clip: Stimulus) -> Measures:
    try:
        return measure_stored(store.path(clip.audio), clip.filename)
    except BadInput as damage:  # since it was stored
        stored = {field.name: getattr(clip, field.name) for field in fields(Measures)}
        return replace(Measures(**stored), fault=str(damage))
