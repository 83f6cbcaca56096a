"""The schema's revisions, through Alembic."""

import threading
from importlib.resources import files

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

SCRIPTS = str(files("earmark.migrations"))
_alembic = threading.Lock()  # it keeps the running migration in module globals


def upgrade(connection: sa.Connection, revision: str) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", SCRIPTS.replace("%", "%%"))
    with _alembic:
        command.upgrade(config, revision)


def current(connection: sa.Connection) -> str | None:
    """None for a database without Earmark's tables."""
    return MigrationContext.configure(connection).get_current_revision()


def known() -> list[str]:
    """The newest first."""
    return [script.revision for script in ScriptDirectory(SCRIPTS).walk_revisions()]
