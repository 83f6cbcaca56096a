"""Which stored files the database refers to, and deleting the others."""

from collections.abc import Collection

import sqlalchemy as sa

from earmark.storage import score_rows
from earmark.storage.database import Database, take_turn
from earmark.storage.files.audio_store import AudioStore
from earmark.storage.schema import models, prompts, stimuli

_FILE_COLUMNS = (stimuli.c.audio, prompts.c.audio, models.c.file)
_DELETED_AT_ONCE = 200  # ratings get their turn in between


def files_in_use(connection: sa.Connection, among: Collection[str] | None = None) -> set[str]:
    queries = (
        sa.select(column).where(column.is_not(None) if among is None else column.in_(among))
        for column in _FILE_COLUMNS
    )
    return set(connection.scalars(sa.union(*queries)))


def lock_files(connection: sa.Connection) -> None:
    """Keeps a deletion from taking a file that an upload has just stored, or a model just attached."""
    take_turn(connection, "files")


def delete_unused_scores(connection: sa.Connection) -> None:
    lock_files(connection)  # jobs save under this lock, so none can add a score of what is gone
    score_rows.delete_unused(connection)


def delete_unused(db: Database, store: AudioStore, digests: Collection[str]) -> None:
    """Raises OSError if the store cannot be reached."""
    waiting = sorted(digests)
    if waiting:
        store.check()  # rather than wait for it with the database locked
    while batch := waiting[:_DELETED_AT_ONCE]:
        with db.write() as connection:
            lock_files(connection)
            if unused := set(batch) - files_in_use(connection, batch):
                store.delete(*unused)
        del waiting[:_DELETED_AT_ONCE]
