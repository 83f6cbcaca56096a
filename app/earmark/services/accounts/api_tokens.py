"""An experimenter's API tokens."""

import os
from dataclasses import dataclass
from pathlib import Path

from earmark.errors import BadInput, Conflict, NotFound
from earmark.formats.names import clean_name
from earmark.services.accounts import queries
from earmark.services.core.context import Context
from earmark.storage.database import take_turn
from earmark.storage.schema import FIRST_USER

LONGEST_LABEL = 100
_MOST_TOKENS = 100
_FILE_LABEL = "The file “token” in the data folder"
_ID_LENGTH = 16  # the start of its hash


@dataclass(frozen=True)
class Token:
    id: str
    label: str
    created_at: str

    @classmethod
    def of(cls, row: queries.Row) -> "Token":
        return cls(row.hash[:_ID_LENGTH], row.label, row.created_at.isoformat(timespec="seconds") + "Z")


@dataclass(frozen=True)
class NewToken(Token):
    token: str  # the secret, which is not stored


def create(context: Context, user_id: int, label: str) -> NewToken:
    if not (0 < len(label := clean_name(label)) <= LONGEST_LABEL and label.isprintable()):
        raise BadInput(f"a token's label needs 1-{LONGEST_LABEL} printable characters")
    with context.db.write() as connection:
        if len(queries.tokens_of(connection, user_id)) >= _MOST_TOKENS:
            raise Conflict(f"an account holds up to {_MOST_TOKENS} tokens; revoke one first")
        secret = queries.issue(connection, user_id, "token", label=label)
        row = next(
            row for row in queries.tokens_of(connection, user_id) if row.hash == queries.digest(secret)
        )
    return NewToken(**vars(Token.of(row)), token=secret)


def list_all(context: Context, user_id: int) -> list[Token]:
    with context.db.read() as connection:
        return [Token.of(row) for row in queries.tokens_of(connection, user_id)]


def delete(context: Context, user_id: int, token_id: str) -> None:
    with context.db.write() as connection:
        hashes = {Token.of(row).id: row.hash for row in queries.tokens_of(connection, user_id)}
        if token_id not in hashes:
            raise NotFound("there is no such token")
        queries.revoke_token(connection, hashes[token_id])


def ensure_token_file(context: Context) -> Path:
    """Keeps a working token of the first experimenter in the data folder. Every machine accepts it."""
    path = context.settings.data / "token"
    with context.db.write() as connection:
        take_turn(connection, "token file")  # processes that share the folder may start together
        try:
            saved = path.read_text(errors="replace").strip() if path.exists() else ""
            if not queries.holder(connection, saved, "token"):
                secret = queries.issue(connection, FIRST_USER, "token", label=_FILE_LABEL)
                path.unlink(missing_ok=True)  # an old file would keep its permissions
                with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                    file.write(secret + "\n")
        except OSError as error:
            raise BadInput(f"cannot keep the token in {path}: {error.strerror}") from error
    return path
