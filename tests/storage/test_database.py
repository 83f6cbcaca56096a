import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from earmark.errors import BadInput
from earmark.storage import database
from earmark.storage.schema import metadata


def test_the_migrations_make_the_schema(context):
    with context.db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_commits_are_durable(context):
    asked = {"PRAGMA journal_mode": "wal", "PRAGMA synchronous": 2, "PRAGMA foreign_keys": 1}
    with context.db.write() as connection:
        for question, answer in (
            asked if context.db.is_sqlite else {"SHOW synchronous_commit": "on"}
        ).items():
            assert connection.exec_driver_sql(question).scalar() == answer


def test_a_newer_database_is_left_alone(context):
    with context.db.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(BadInput, match="newer Earmark"):
        context.db.migrate()


@pytest.mark.parametrize(
    "place", ["ann:hunter2@db/lab", "ann:x@hunter2@db/lab", "ann@db/lab?password=hunter2"]
)
def test_a_database_is_named_without_its_password(place):
    name = str(database.Database(sa.make_url(f"postgresql+psycopg://{place}")))
    assert (name.endswith("@db/lab"), "hunter2" in name) == (True, False)


MIGRATE_ON_CUE = """
import sys, sqlalchemy as sa
from earmark.storage.database import Database
from earmark.storage.schema import users
for url in sys.stdin:
    db = Database(sa.make_url(url.strip()))
    db.migrate()
    with db.read() as connection:
        print(len(connection.execute(sa.select(users)).all()), flush=True)
    db.close()
"""


@pytest.mark.parametrize(("kind", "rounds"), [("sqlite", 8), ("postgresql", 3)])
def test_processes_migrate_at_once(tmp_path, new_database, kind, rounds):
    """After the first round they have all loaded, and start on the same cue."""
    urls = [new_database(kind) or f"sqlite:///{tmp_path}/{number}.sqlite" for number in range(rounds)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", MIGRATE_ON_CUE]
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        for url in urls:
            for process in (first, second):
                print(url.replace("postgresql:", "postgresql+psycopg:"), file=process.stdin, flush=True)
            assert (first.stdout.readline(), second.stdout.readline()) == ("1\n", "1\n")


def test_the_switch_to_wal_waits_for_another_process(tmp_path, monkeypatch):
    path = tmp_path / "new.sqlite"
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(database.time, "sleep", lambda _: other.rollback())
        db = database.Database(sa.URL.create("sqlite", database=str(path)))
        with closing(db), db.read() as connection:
            assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
