"""What backups and exports share: a snapshot with its files, written whole or not at all."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict
from earmark.offline.staging import staged
from earmark.services.archives.queries import Contents, count_contents
from earmark.services.core.context import Context
from earmark.storage import archive
from earmark.storage.files.audio_store import sync_folder
from earmark.storage.files.file_uses import files_in_use
from earmark.storage.snapshots import new_snapshot

_ATTEMPTS = 5


def write_archive(
    context: Context,
    path: Path,
    kind: archive.Kind,
    copy_rows: Callable[[sa.Connection, sa.Connection], None],
    other_members: Callable[[Context], Mapping[str, bytes]],
) -> Contents:
    """`copy_rows` fills a snapshot of the database. `other_members` makes more files from that snapshot."""
    for _ in range(_ATTEMPTS):
        with context.audio.workspace() as folder, archive.writing(path, kind) as writer:
            with new_snapshot(folder / archive.DATABASE) as snapshot:
                with context.db.read() as source, snapshot.write() as target:
                    copy_rows(source, target)
                    contents, digests = count_contents(target), files_in_use(target)
                for name, data in other_members(replace(context, db=snapshot)).items():
                    writer.add(name, [data])
            writer.add_database(folder / archive.DATABASE)
            try:
                writer.add_files(context.audio, digests)
                return contents
            except FileNotFoundError as error:
                # A file that is still in use is lost. Otherwise it was just deleted: take a new snapshot.
                with context.db.read() as connection:
                    if files_in_use(connection, [Path(error.filename).name]):
                        raise
    raise Conflict("audio kept being deleted while the archive was written; try again")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Gives a hidden path to write, which becomes `path` if all goes well."""
    if os.path.lexists(path):
        raise BadInput(f"{path}: it exists already; remove it, or choose another name")
    with staged(path.parent, [Path(path.name)]) as folder:
        yield folder / path.name
    sync_folder(path.parent)
