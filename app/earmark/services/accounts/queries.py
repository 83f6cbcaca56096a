"""The SQL of accounts: users, their credentials, and the count of wrong guesses.

A credential is a random secret that stands for an experimenter. Only its hash is stored.
"""

import hashlib
import hmac
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa

from earmark.storage.database import upsert
from earmark.storage.schema import attempts, credentials, experiments, models, now, shares, users

Row = sa.Row[Any]
Kind = Literal["token", "session", "link", "invitation", "browser"]
LIFETIME: dict[Kind, timedelta] = {
    "session": timedelta(days=30),
    "link": timedelta(hours=1),  # short, because what `serve` prints may be kept in a log
    "invitation": timedelta(days=7),
    "browser": timedelta(days=365),
}


def add_user(connection: sa.Connection, name: str, password_hash: str | None) -> Row:
    insert = users.insert().values(name=name, password_hash=password_hash, created_at=now())
    return connection.execute(insert.returning(users)).one()


def user_by_id(connection: sa.Connection, user_id: int) -> Row:
    return connection.execute(sa.select(users).where(users.c.id == user_id)).one()


def user_by_name(connection: sa.Connection, name: str) -> Row | None:
    return connection.execute(sa.select(users).where(users.c.name == name)).first()


def users_with_experiment_counts(connection: sa.Connection) -> Sequence[Row]:
    owned = (experiments.c.owner_id == users.c.id, experiments.c.study_id.is_(None))
    count = sa.select(sa.func.count()).where(*owned).scalar_subquery()
    return connection.execute(sa.select(users, count.label("experiments")).order_by(users.c.id)).all()


def set_password(connection: sa.Connection, user_id: int, password_hash: str | None) -> Row:
    update = users.update().where(users.c.id == user_id).values(password_hash=password_hash)
    return connection.execute(update.returning(users)).one()


def lock_if_password_unchanged(connection: sa.Connection, user: Row) -> bool:
    same = sa.select(users.c.id).where(users.c.id == user.id, users.c.password_hash == user.password_hash)
    return connection.execute(same.with_for_update()).first() is not None


def delete_user(connection: sa.Connection, user_id: int, *, heir_id: int) -> None:
    owned = sa.select(experiments.c.id).where(experiments.c.owner_id == user_id)
    connection.execute(shares.delete().where(shares.c.user_id == heir_id, shares.c.experiment_id.in_(owned)))
    for table in (experiments, models):
        connection.execute(table.update().where(table.c.owner_id == user_id).values(owner_id=heir_id))
    connection.execute(users.delete().where(users.c.id == user_id))


def digest(secret: str, key: str = "") -> str:
    """A fast hash is enough: unlike a password, a random secret cannot be guessed from it."""
    return hmac.new(key.encode(errors="replace"), secret.encode(errors="replace"), hashlib.sha256).hexdigest()


def issue(
    connection: sa.Connection, user_id: int, kind: Kind, *, label: str | None = None, key: str = ""
) -> str:
    """Stores a new credential, and returns its secret. One made with a `key` is found only with that key."""
    secret = ("earmark_" if kind == "token" else "") + secrets.token_urlsafe(32)
    expiry = now() + LIFETIME[kind] if kind in LIFETIME else None
    row = {"hash": digest(secret, key), "user_id": user_id, "kind": kind, "label": label}
    connection.execute(credentials.insert().values(**row, created_at=now(), expires_at=expiry))
    return secret


def holder(connection: sa.Connection, secret: str, kind: Kind, key: str = "") -> Row | None:
    """The user whose secret it is, if it is still valid."""
    return connection.execute(sa.select(users).join(credentials).where(_is_valid(secret, kind, key))).first()


def revoke(connection: sa.Connection, secret: str, kind: Kind, key: str = "") -> int | None:
    """Returns the id of the user whose secret it was, if it was still valid."""
    removal = credentials.delete().where(_is_valid(secret, kind, key)).returning(credentials.c.user_id)
    return next(iter(connection.scalars(removal).all()), None)


def revoke_all(connection: sa.Connection, user_id: int, *, keep: Sequence[Kind] = ()) -> None:
    c = credentials.c
    connection.execute(credentials.delete().where(c.user_id == user_id, c.kind.not_in(keep)))


def revoke_expired(connection: sa.Connection) -> None:
    connection.execute(credentials.delete().where(credentials.c.expires_at < now()))


def revoke_token(connection: sa.Connection, token_hash: str) -> None:
    """Also ends the sessions that were opened with it: their label is its hash."""
    c = credentials.c
    is_its_session = (c.kind == "session") & (c.label == token_hash)
    connection.execute(credentials.delete().where((c.hash == token_hash) | is_its_session))


def tokens_of(connection: sa.Connection, user_id: int) -> Sequence[Row]:
    query = sa.select(credentials).where(credentials.c.user_id == user_id, credentials.c.kind == "token")
    return connection.execute(query.order_by(credentials.c.created_at)).all()


def _is_valid(secret: str, kind: Kind, key: str) -> sa.ColumnElement[bool]:
    c = credentials.c
    hashes = [digest(secret), digest(secret, key)]
    return sa.and_(c.hash.in_(hashes), c.kind == kind, c.expires_at.is_(None) | (c.expires_at > now()))


def attempts_so_far(connection: sa.Connection, key: str) -> Sequence[Any] | None:
    """Their count, and when it expires. Deletes all expired counts first."""
    c = attempts.c
    connection.execute(attempts.delete().where(c.expires_at <= now()))
    return connection.execute(sa.select(c["count"], c.expires_at).where(c.key == key)).first()


def set_attempts(connection: sa.Connection, key: str, count: int, expires_at: datetime) -> None:
    upsert(connection, attempts, [{"key": key, "count": count, "expires_at": expires_at}])


def clear_attempts(connection: sa.Connection, key: str) -> None:
    connection.execute(attempts.delete().where(attempts.c.key == key))
