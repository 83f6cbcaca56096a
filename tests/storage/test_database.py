import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from earmark.errors import BadInput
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
