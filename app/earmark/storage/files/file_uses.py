"""Which stored files the database refers to, and deleting the others."""

import logging
from collections.abc import Collection

import sqlalchemy as sa

from earmark.storage.database import Database, take_turn
from earmark.storage.files.audio_store import AudioStore
from earmark.storage.schema import models, prompts, scores, stimuli

_FILE_COLUMNS = (stimuli.c.audio, prompts.c.audio, models.c.file)
_DELETED_AT_ONCE = 200  # ratings get their turn in between

log = logging.getLogger("earmark")


def files_in_use(connection: sa.Connection, among: Collection[str] | None = None) -> set[str]:
    queries = (
        sa.select(column).where(column.is_not(None) if among is None else column.in_(among))
        for column in _FILE_COLUMNS
    )
    return set(connection.scalars(sa.union(*queries)))


def lock_files(connection: sa.Connection) -> None:
    """Keeps a deletion from taking a file that an upload has just stored, or a model just attached."""
    take_turn(connection, "files")


def delete_unused(db: Database, store: AudioStore, digests: Collection[str]) -> None:
    """A store that is away keeps the files: what referred to them is gone for good either way."""
    try:
        delete_unused_or_raise(db, store, digests)
    except OSError as error:
        log.warning("Up to %d unused files stay in the audio store: %s", len(digests), error)


def delete_unused_or_raise(db: Database, store: AudioStore, digests: Collection[str]) -> None:
    waiting = sorted(digests)
    if waiting:
        store.check()  # rather than wait for it with the database locked
    while batch := waiting[:_DELETED_AT_ONCE]:
        with db.write() as connection:
            lock_files(connection)
            if unused := set(batch) - files_in_use(connection, batch):
                connection.execute(scores.delete().where(scores.c.reference_audio.in_(unused)))
                store.delete(*unused)
        del waiting[:_DELETED_AT_ONCE]


def delete_unused_scores(connection: sa.Connection) -> None:
    """Those of a deleted clip whose reference is still in use. No index finds them."""
    connection.execute(scores.delete().where(~sa.exists().where(stimuli.c.audio == scores.c.test_audio)))
