"""Audio, corpora and models are stored once by hash, and go when nothing refers to them."""

from collections.abc import Iterable

import sqlalchemy as sa

from earmark.services.context import Context
from earmark.storage.database import take_turn
from earmark.storage.schema import models, scores, stimuli


def delete_unused(context: Context, digests: Iterable[str | None]) -> None:
    """Call it after the commit that freed them: a rollback could not bring files back."""
    with context.db.write() as connection:
        lock_files(connection)
        for digest in set(filter(None, digests)):
            uses = (sa.exists().where(column == digest) for column in (stimuli.c.audio, models.c.file))
            if not connection.scalar(sa.select(sa.or_(*uses))):
                connection.execute(scores.delete().where(scores.c.reference_audio == digest))
                context.audio.delete(digest)


def lock_files(connection: sa.Connection) -> None:
    """Keeps a deletion from taking a file that an upload has just stored, or a model just attached."""
    take_turn(connection, "files")
