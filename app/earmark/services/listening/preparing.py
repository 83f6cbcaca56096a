"""Encodes a test's clips as soon as it opens, so that the first listeners do not wait for that."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from random import Random

import sqlalchemy as sa

from earmark.errors import EarmarkError, storage_cause
from earmark.services.core.background import in_background
from earmark.services.core.context import Context
from earmark.services.core.queries import find_by_id
from earmark.services.listening.clips import Playable, playable
from earmark.services.listening.queries.listeners import open_and_unjoined
from earmark.services.listening.stock import Stock, stock_of

_POLL_SECONDS = 1
_SHARE_OF_CACHE = 0.5  # the rest is left to the tests that are under way

log = logging.getLogger("earmark")


def preparing(context: Context) -> AbstractContextManager[None]:
    """Watches for tests that have opened, also from the command line or in another process."""
    return in_background(partial(_watch, context))


def _watch(context: Context, stop: threading.Event) -> None:
    tried: set[tuple[str, int]] = set()
    while not stop.wait(_POLL_SECONDS):
        try:
            with context.db.read() as connection:
                waiting = open_and_unjoined(connection)
            for experiment_id, revision in waiting:
                if (experiment_id, revision) not in tried:
                    tried.add((experiment_id, revision))
                    prepare(context, experiment_id, stop)
        except (sa.exc.SQLAlchemyError, OSError, EarmarkError) as error:
            # A listener's request encodes the clip too, and reports the error.
            log.debug("Cannot encode clips ahead: %s", storage_cause(error))


def prepare(context: Context, experiment_id: str, stop: threading.Event) -> None:
    """Rests after each clip for as long as it took, so that listeners come first."""
    with context.db.read() as connection:
        stock = stock_of(connection, *find_by_id(connection, experiment_id))
    room = _SHARE_OF_CACHE * context.settings.max_playback_bytes
    try:
        for clip in _clips(context, stock):
            began = time.monotonic()
            with clip.file() as file:
                room -= os.fstat(file.fileno()).st_size
            if room <= 0 or stop.wait(time.monotonic() - began):
                break
    finally:
        context.audio.tidy()  # audio that was deleted meanwhile must leave no copy


def _clips(context: Context, stock: Stock) -> Iterator[Playable]:
    test, seen, rng = stock.test, set(), Random(0)
    for item in stock.item_ids:
        for clip in test.experiment.method.clips(item, 1, test.grid, test.experiment.design, rng):
            key = (clip.system, clip.utterance or item.utterance, clip.effect)
            if key not in seen:
                seen.add(key)
                yield playable(context, test, clip, item.utterance)
