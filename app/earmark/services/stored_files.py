"""Audio, corpora and models are stored once by hash, and go when nothing refers to them."""

from collections.abc import Iterable

from earmark.services.context import Context
from earmark.storage import file_uses
from earmark.storage.file_uses import lock_files

__all__ = ["delete_unused", "lock_files"]


def delete_unused(context: Context, digests: Iterable[str | None]) -> None:
    """Call it after the commit that freed them: a rollback could not bring files back."""
    file_uses.delete_unused(context.db, context.audio, set(filter(None, digests)))
