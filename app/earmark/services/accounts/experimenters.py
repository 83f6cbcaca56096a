"""Adding, finding, resetting and removing experimenters."""

import re
from dataclasses import dataclass

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, NotFound
from earmark.formats.names import clean_name
from earmark.services.accounts import passwords, queries
from earmark.services.core.context import Context
from earmark.storage.database import take_turn
from earmark.storage.schema import FIRST_USER

_NAME = re.compile(r"\w[\w.@+-]{0,63}")


@dataclass(frozen=True)
class User:
    id: int
    name: str
    has_password: bool

    @classmethod
    def of(cls, row: queries.Row) -> "User":
        return cls(row.id, row.name, row.password_hash is not None)

    @property
    def is_first(self) -> bool:
        return self.id == FIRST_USER


def add(context: Context, name: str, password: str | None = None) -> User:
    if not _NAME.fullmatch(name := plain_name(name)):
        raise BadInput("a name has up to 64 letters, digits and . _ @ + -, and starts with a letter or digit")
    password_hash = None if password is None else passwords.hashed(password)
    with context.db.write() as connection:
        take_turn(connection, "users")
        if row_named(connection, name):
            raise Conflict(f"there is already an experimenter called {name}")
        return User.of(queries.add_user(connection, name, password_hash))


def owner_id(context: Context, name: str | None) -> int:
    return FIRST_USER if name is None else find(context, name).id


def find(context: Context, name: str) -> User:
    with context.db.read() as connection:
        return load_named(connection, name)


def list_all(context: Context) -> list[tuple[User, int]]:
    """Each experimenter, with the number of their experiments."""
    with context.db.read() as connection:
        return [(User.of(row), row.experiments) for row in queries.users_with_experiment_counts(connection)]


def reset(context: Context, name: str, password: str | None = None) -> User:
    """Replaces or removes the password, and ends every session, token and link."""
    password_hash = None if password is None else passwords.hashed(password)
    with context.db.write() as connection:
        user = User.of(queries.set_password(connection, load_named(connection, name).id, password_hash))
        queries.revoke_all(connection, user.id)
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
        queries.delete_user(connection, user.id, heir_id=heir.id)
    return heir


def new_link(context: Context, user: User, kind: queries.Kind) -> str:
    """A `link` signs in at once. An `invitation` asks for a new password first."""
    with context.db.write() as connection:
        return f"{context.settings.public_url}/signin/{queries.issue(connection, user.id, kind)}"


def load(connection: sa.Connection, user_id: int) -> User:
    return User.of(queries.user_by_id(connection, user_id))


def load_named(connection: sa.Connection, name: str) -> User:
    if (row := row_named(connection, name)) is None:
        raise NotFound(f"there is no experimenter called {name[:64]!r}; `earmark user add` makes one")
    return User.of(row)


def row_named(connection: sa.Connection, name: str) -> queries.Row | None:
    return queries.user_by_name(connection, name) if _NAME.fullmatch(name := plain_name(name)) else None


def plain_name(name: str) -> str:
    return clean_name(name.lower())
