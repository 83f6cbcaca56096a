"""Adding, finding, resetting and removing experimenters."""

import re
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, NotFound
from earmark.formats.names import clean_name
from earmark.services.accounts import passwords
from earmark.services.accounts.credentials import Kind, issue, revoke
from earmark.services.core.context import Context
from earmark.storage.database import take_turn
from earmark.storage.schema import FIRST_USER, credentials, experiments, models, now, shares, users

_NAME = re.compile(r"\w[\w.@+-]{0,63}")


@dataclass(frozen=True)
class User:
    id: int
    name: str
    has_password: bool

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "User":
        return cls(row.id, row.name, row.password_hash is not None)

    @property
    def is_first(self) -> bool:
        return self.id == FIRST_USER


def add(context: Context, name: str, password: str | None = None) -> User:
    if not _NAME.fullmatch(name := plain_name(name)):
        raise BadInput("a name has up to 64 letters, digits and . _ @ + -, and starts with a letter or digit")
    stored = None if password is None else passwords.hashed(password)
    with context.db.write() as connection:
        take_turn(connection, "users")
        if row_named(connection, name):
            raise Conflict(f"there is already an experimenter called {name}")
        insert = users.insert().values(name=name, password_hash=stored, created_at=now())
        return User.of(connection.execute(insert.returning(users)).one())


def owner_id(context: Context, name: str | None) -> int:
    return FIRST_USER if name is None else find(context, name).id


def find(context: Context, name: str) -> User:
    with context.db.read() as connection:
        return load_named(connection, name)


def list_all(context: Context) -> list[tuple[User, int]]:
    """Each with the number of experiments that they own."""
    owned = sa.select(sa.func.count()).where(experiments.c.owner_id == users.c.id).scalar_subquery()
    with context.db.read() as connection:
        rows = connection.execute(sa.select(users, owned.label("owned")).order_by(users.c.id))
        return [(User.of(row), row.owned) for row in rows]


def reset(context: Context, name: str, password: str | None = None) -> User:
    """Replaces or removes the password, and ends every session, token and link."""
    stored = None if password is None else passwords.hashed(password)
    with context.db.write() as connection:
        user = store_password(connection, load_named(connection, name).id, stored)
        revoke(connection, credentials.c.user_id == user.id)
    return user


def remove(context: Context, name: str, heir_name: str | None = None) -> User:
    """Returns who now owns their experiments and models: the heir, or the first experimenter."""
    with context.db.write() as connection:
        take_turn(connection, "users")
        user = load_named(connection, name)
        heir = load(connection, FIRST_USER) if heir_name is None else load_named(connection, heir_name)
        if user.is_first:
            raise Conflict(f"{user.name} is the first experimenter, and can be reset but not removed")
        if heir.id == user.id:
            raise BadInput(f"the experiments of {user.name} must go to someone else")
        theirs = sa.select(experiments.c.id).where(experiments.c.owner_id == user.id)
        connection.execute(
            shares.delete().where(shares.c.user_id == heir.id, shares.c.experiment_id.in_(theirs))
        )
        for table in (experiments, models):
            connection.execute(table.update().where(table.c.owner_id == user.id).values(owner_id=heir.id))
        connection.execute(users.delete().where(users.c.id == user.id))
    return heir


def new_link(context: Context, user: User, kind: Kind) -> str:
    """A `link` signs in at once. An `invitation` asks for a new password first."""
    with context.db.write() as connection:
        return f"{context.settings.public_url}/signin/{issue(connection, user.id, kind)}"


def store_password(connection: sa.Connection, user_id: int, stored: str | None) -> User:
    update = users.update().where(users.c.id == user_id).values(password_hash=stored)
    return User.of(connection.execute(update.returning(users)).one())


def load(connection: sa.Connection, user_id: int) -> User:
    return User.of(connection.execute(sa.select(users).where(users.c.id == user_id)).one())


def load_named(connection: sa.Connection, name: str) -> User:
    if (row := row_named(connection, name)) is None:
        raise NotFound(f"there is no experimenter called {name[:64]!r}; `earmark user add` makes one")
    return User.of(row)


def row_named(connection: sa.Connection, name: str) -> sa.Row[Any] | None:
    if not _NAME.fullmatch(name := plain_name(name)):
        return None
    return connection.execute(sa.select(users).where(users.c.name == name)).first()


def plain_name(name: str) -> str:
    return clean_name(name.lower())
