"""Who may act as the experimenter."""

import hashlib
import hmac
import os
import secrets
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa

from earmark.errors import NotSignedIn
from earmark.services.context import Context
from earmark.storage.schema import FIRST_USER, credentials, now

SESSION_LIFE = timedelta(days=30)
_LINK_LIFE = timedelta(days=1)


class Access:
    def __init__(self, context: Context) -> None:
        self._db, given = context.db, context.settings.token
        self.token_file = None if given else context.settings.data / "token"
        self._token = (
            given.get_secret_value() if given else _generated_token(context.settings.data / "token")
        ).encode()

    def check_token(self, token: str) -> None:
        if not hmac.compare_digest(token.strip().encode(errors="replace"), self._token):
            raise NotSignedIn("the token is wrong")

    def check_session(self, secret: str) -> None:
        with self._db.read() as connection:
            if (
                connection.execute(sa.select(credentials).where(self._live(secret, "session"))).first()
                is None
            ):
                raise NotSignedIn("the sign-in has expired")

    def new_link(self) -> str:
        """The secret of a link that signs in once."""
        return self._issue("link", _LINK_LIFE)

    def sign_in_with_token(self, token: str) -> str:
        self.check_token(token)
        return self._issue("session", SESSION_LIFE)

    def sign_in_with_link(self, secret: str) -> str:
        if not self._revoke(secret, "link"):
            raise NotSignedIn("this sign-in link has been used or has expired; sign in with the token")
        return self._issue("session", SESSION_LIFE)

    def sign_out(self, secret: str) -> None:
        self._revoke(secret, "session")

    def _issue(self, kind: str, life: timedelta) -> str:
        secret = secrets.token_urlsafe(24)
        with self._db.write() as connection:
            connection.execute(credentials.delete().where(credentials.c.expires_at < now()))
            connection.execute(
                credentials.insert().values(
                    hash=self._hash(secret),
                    user_id=FIRST_USER,
                    kind=kind,
                    created_at=now(),
                    expires_at=now() + life,
                )
            )
        return secret

    def _revoke(self, secret: str, kind: str) -> bool:
        with self._db.write() as connection:
            return connection.execute(credentials.delete().where(self._live(secret, kind))).rowcount > 0

    def _live(self, secret: str, kind: str) -> sa.ColumnElement[bool]:
        c = credentials.c
        return sa.and_(c.hash == self._hash(secret), c.kind == kind, c.expires_at > now())

    def _hash(self, secret: str) -> str:
        # Keyed with the token, so that changing it signs everyone out.
        return hmac.new(self._token, secret.encode(errors="replace"), hashlib.sha256).hexdigest()


def _generated_token(path: Path) -> str:
    if not path.exists() or not path.read_text().strip():
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.write(secrets.token_urlsafe(32) + "\n")
    return path.read_text().strip()
