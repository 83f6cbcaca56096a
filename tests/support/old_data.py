"""Data as a release left it."""

from contextlib import closing

import sqlalchemy as sa

from earmark.services.core.context import Context
from earmark.settings import Settings
from earmark.storage import revisions
from earmark.storage.copying import replace_tables
from earmark.storage.database import Database


def move_unmigrated(folder, url):
    """Makes the PostgreSQL database that the release would have written."""
    old = Database(sa.URL.create("sqlite", database=str(folder / "earmark.sqlite")))
    new = Context.connect(Settings(data=folder, database_url=url)).db
    with closing(old), closing(new), old.read() as source:
        new.migrate(revisions.current(source))
        (schema := sa.MetaData()).reflect(source, only=lambda name, _: name != "alembic_version")
        with new.write() as target:
            replace_tables(source, target, schema.sorted_tables)
    (folder / "earmark.sqlite").unlink()
