"""An experimenter's API tokens."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, NotFound
from earmark.formats.names import clean_name
from earmark.services.accounts.credentials import digest, holder, issue, revoke
from earmark.services.core.context import Context
from earmark.storage.database import take_turn
from earmark.storage.schema import FIRST_USER, credentials

LONGEST_LABEL = 100
_MOST_TOKENS = 100
_ID_LENGTH = 16  # the start of its hash


@dataclass(frozen=True)
class Token:
    id: str
    label: str
    created_at: str

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "Token":
        return cls(row.hash[:_ID_LENGTH], row.label, row.created_at.isoformat(timespec="seconds") + "Z")


@dataclass(frozen=True)
class NewToken(Token):
    token: str  # known only now


def create(context: Context, user_id: int, label: str) -> NewToken:
    if not (0 < len(label := clean_name(label)) <= LONGEST_LABEL and label.isprintable()):
        raise BadInput(f"a token's label needs 1-{LONGEST_LABEL} printable characters")
    with context.db.write() as connection:
        if len(_own(connection, user_id)) >= _MOST_TOKENS:
            raise Conflict(f"an account holds up to {_MOST_TOKENS} tokens; revoke one first")
        secret = issue(connection, user_id, "token", label=label)
        row = connection.execute(sa.select(credentials).where(credentials.c.hash == digest(secret))).one()
    return NewToken(**vars(Token.of(row)), token=secret)


def list_all(context: Context, user_id: int) -> list[Token]:
    with context.db.read() as connection:
        return [Token.of(row) for row in _own(connection, user_id)]


def delete(context: Context, user_id: int, token_id: str) -> None:
    """Also ends the sessions that were opened with it, which carry its hash as their label."""
    c = credentials.c
    with context.db.write() as connection:
        found = next((row.hash for row in _own(connection, user_id) if Token.of(row).id == token_id), None)
        if found is None:
            raise NotFound("there is no such token")
        revoke(connection, (c.hash == found) | ((c.kind == "session") & (c.label == found)))


def ensure_token_file(context: Context) -> Path:
    """Keeps a working token of the first experimenter in the data folder. Every machine accepts it."""
    path = context.settings.data / "token"
    with context.db.write() as connection:
        take_turn(connection, "token file")  # processes that share the folder may start together
        try:
            if not (path.exists() and holder(connection, path.read_text(errors="replace").strip(), "token")):
                secret = issue(connection, FIRST_USER, "token", label="The file “token” in the data folder")
                path.unlink(missing_ok=True)  # an old file would keep its permissions
                with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                    file.write(secret + "\n")
        except OSError as error:
            raise BadInput(f"cannot keep the token in {path}: {error.strerror}") from error
    return path


def _own(connection: sa.Connection, user_id: int) -> list[sa.Row[Any]]:
    query = sa.select(credentials).where(credentials.c.user_id == user_id, credentials.c.kind == "token")
    return list(connection.execute(query.order_by(credentials.c.created_at)))
