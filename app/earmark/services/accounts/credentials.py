"""Random secrets that stand for an experimenter. Only their hashes are stored."""

import hashlib
import hmac
import secrets
from datetime import timedelta
from typing import Any, Literal

import sqlalchemy as sa

from earmark.storage.schema import credentials, now, users

Kind = Literal["token", "session", "link", "invitation", "browser"]
LIFE: dict[Kind, timedelta] = {
    "session": timedelta(days=30),
    "link": timedelta(hours=1),  # short, as what `serve` prints may be kept in a log
    "invitation": timedelta(days=7),
    "browser": timedelta(days=365),
}


def digest(secret: str, key: str = "") -> str:
    """A fast hash will do: unlike a password, a random secret cannot be guessed from it."""
    return hmac.new(key.encode(errors="replace"), secret.encode(errors="replace"), hashlib.sha256).hexdigest()


def issue(
    connection: sa.Connection, user_id: int, kind: Kind, *, label: str | None = None, key: str = ""
) -> str:
    """A secret made with a `key` is found only with that key."""
    secret = ("earmark_" if kind == "token" else "") + secrets.token_urlsafe(32)
    connection.execute(
        credentials.insert().values(
            hash=digest(secret, key),
            user_id=user_id,
            kind=kind,
            label=label,
            created_at=now(),
            expires_at=now() + LIFE[kind] if kind in LIFE else None,
        )
    )
    return secret


def holder(connection: sa.Connection, secret: str, kind: Kind, key: str = "") -> sa.Row[Any] | None:
    """The row of the user whose secret it is."""
    return connection.execute(sa.select(users).join(credentials).where(is_live(secret, kind, key))).first()


def is_live(secret: str, kind: Kind, key: str = "") -> sa.ColumnElement[bool]:
    c = credentials.c
    hashes = [digest(secret), digest(secret, key)]
    return sa.and_(c.hash.in_(hashes), c.kind == kind, c.expires_at.is_(None) | (c.expires_at > now()))


def revoke(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> int | None:
    """The id of the user who lost something, if anyone did."""
    removal = credentials.delete().where(*conditions).returning(credentials.c.user_id)
    return next(iter(connection.scalars(removal).all()), None)
