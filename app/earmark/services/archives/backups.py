"""A whole installation to one file, and back."""

from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.services.archives import queries
from earmark.services.archives.archive_files import new_file, write_archive
from earmark.services.archives.queries import Contents
from earmark.services.core.context import Context
from earmark.services.experiments.remeasuring import measure_pending
from earmark.storage import archive
from earmark.storage.copying import lock_tables, replace_tables
from earmark.storage.files.audio_store import sync_folder, write_durably
from earmark.storage.files.file_uses import files_in_use, lock_files
from earmark.storage.row_checks import readable_rows

_TOKEN = "token"  # in the data folder and in the archive


@dataclass(frozen=True)
class Restored:
    contents: Contents
    token_file: bool  # whether the backup had one


def back_up(context: Context, path: Path) -> Contents:
    """The service may be running."""
    with new_file(path) as hidden:
        return write_archive(context, hidden, "backup", queries.copy_for_backup, _token_file)


def restore(context: Context, path: Path) -> Restored:
    """Into an empty installation, all or nothing."""
    with context.db.read() as connection:  # before the slow part, to refuse quickly
        _require_empty(context, connection)
    with (
        archive.reading(path, "backup", name=str(path)) as backup,
        context.audio.workspace() as folder,
        backup.database(folder) as snapshot,
        snapshot.read() as source,
        context.audio.staging() as staging,
    ):
        for digest in files_in_use(source):
            backup.stage_file(str(digest), staging)
        if token := backup.small_member(_TOKEN):
            (folder / _TOKEN).touch(0o600)
            write_durably(folder / _TOKEN, [token])
        with readable_rows(), context.db.write() as target:
            lock_tables(target, queries.BACKUP_TABLES)
            _require_empty(context, target)
            replace_tables(source, target, queries.BACKUP_TABLES)
            lock_files(target)
            staging.keep()
        if token:
            (folder / _TOKEN).replace(context.settings.data / _TOKEN)
            sync_folder(context.settings.data)
        measure_pending(context.db, context.audio)
        return Restored(queries.count_contents(source), token_file=bool(token))


def _token_file(context: Context) -> dict[str, bytes]:
    path = context.settings.data / _TOKEN
    return {_TOKEN: path.read_bytes()} if path.exists() else {}


def _require_empty(context: Context, connection: sa.Connection) -> None:
    if found := queries.signs_of_use(connection):
        raise Conflict(
            f"the database {context.db} already has {' and '.join(found)}; "
            "restore into a new data folder or an empty database"
        )
