"""Measures stored clips again. 0.1.0 read only a part of some, and stored that part's length and levels."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace

import sqlalchemy as sa

from earmark.errors import BadInput, NotFound
from earmark.methods.grouping import group_by
from earmark.services.core.queries import has_ratings, load_setup, store_gains
from earmark.services.core.records import Measures, Stimulus
from earmark.services.experiments import queries
from earmark.services.experiments.studies import aligned
from earmark.services.listening import examples
from earmark.services.listening.queries.pool import has_pool
from earmark.services.playback import levels
from earmark.services.playback.measuring import measure_stored
from earmark.storage.database import Database, take_turn
from earmark.storage.files.audio_store import AudioStore
from earmark.storage.schema import now

_PADDING_SECONDS = 0.1  # what an encoder adds, and decoders may differ about

log = logging.getLogger("earmark")


def measure_pending(db: Database, store: AudioStore) -> None:
    """Each experiment is done in one transaction. Clips that the store cannot give wait for the next call."""
    with db.read() as connection:
        pending = queries.unmeasured_clips(connection)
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
    """`known` is by the audio's hash. The levels and examples are brought up to date too."""
    before, rated = load_setup(connection, experiment_id, lock=True), has_ratings(connection, experiment_id)
    for digest, clip in {clip.audio: clip for clip in before.clips.values() if clip.audio in known}.items():
        measures = known[digest]
        values = asdict(measures) | {"measured": True}
        if rated and measures.seconds > clip.seconds + _PADDING_SECONDS:
            values |= {"cut_seconds": clip.seconds, "cut_until": now()}
        if (measures.seconds, measures.fault is None) != (clip.seconds, clip.fault is None):
            queries.forget_scores(connection, digest)
        queries.set_measures(connection, experiment_id, digest, values)
    measured = load_setup(connection, experiment_id)
    after = levels.with_kept_levels(measured, before.played) if rated else levels.with_new_levels(measured)
    store_gains(connection, experiment_id, (c for c in after.played if c.gain != measured.clips[c.key].gain))
    queries.store_tests(connection, before.experiment, aligned(after).experiment)
    if after.experiment.examples is None and has_pool(connection, experiment_id):
        examples.settle(connection, after)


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
