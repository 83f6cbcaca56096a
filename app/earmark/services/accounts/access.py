"""Who is calling: tokens, signing in and out, and changing a password."""

import asyncio
import hmac
import logging
from dataclasses import dataclass

import sqlalchemy as sa

from earmark.errors import BadInput, NotSignedIn
from earmark.services.accounts import experimenters, passwords, queries
from earmark.services.accounts.api_tokens import ensure_token_file
from earmark.services.accounts.experimenters import User
from earmark.services.accounts.queries import Kind, digest, issue
from earmark.services.accounts.rate_limits import Pace, PerMinute, one_guess
from earmark.services.core.context import Context
from earmark.storage.schema import FIRST_USER

SPENT_LINK = "this link has been used or has expired; sign in with your password or a token"
_STRANGERS_A_MINUTE = 120  # each costs an Argon2 hash, and listeners need the processor
_REPEATS_A_MINUTE = 120  # of the same wrong token: a script with an old token should be told the cause
_SAFE_TOKEN_LENGTH = 20
_WRONG = "the name, password or token is wrong"

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class SignedIn:
    session: str
    browser: str  # outlasts the session, and shows that this browser has signed in before


class Access:
    def __init__(self, context: Context) -> None:
        self._context, self._db, settings = context, context.db, context.settings
        # A person chose EARMARK_TOKEN, so not even its hash is stored.
        self._env_token = settings.token.get_secret_value().strip() if settings.token else ""
        self.token_file = None if self._env_token else ensure_token_file(context)
        self._strangers = PerMinute(_STRANGERS_A_MINUTE, "sign-ins")
        self._wrong_tokens = PerMinute(
            _REPEATS_A_MINUTE, "wrong tokens", most_keys=settings.max_sign_in_attempts
        )
        self._short_tokens = Pace("wrong tokens", per_second=10, at_once=100, longest_wait=10)
        if _could_be_guessed(self._env_token) and not settings.link_advice:
            log.warning(
                "EARMARK_TOKEN could be guessed: use %d or more random characters.", _SAFE_TOKEN_LENGTH
            )

    def first_user(self) -> User:
        with self._db.read() as connection:
            return experimenters.load(connection, FIRST_USER)

    def new_link(self) -> str:
        """The secret of a link that signs the first experimenter in once."""
        with self._db.write() as connection:
            return issue(connection, FIRST_USER, "link")

    def check_token(self, token: str) -> User:
        """Only wrong tokens are counted, so a right one always passes. Call `wait_turn` first."""
        if user := self._token_holder(token := token.strip()):
            return user
        self._wrong_tokens.count(token)
        raise NotSignedIn("the token is wrong, or has been revoked")

    async def wait_turn(self, token: str) -> None:
        """Delays the check of a token that is short enough to be guessed.

        Refusing only wrong tokens would not slow a guesser, because the right one would still get through.
        """
        if _could_be_guessed(token := token.strip()):
            await asyncio.sleep(self._short_tokens.book())
            if self._is_env_token(token):
                self._short_tokens.refund()

    def check_session(self, secret: str) -> User:
        if (user := self._holder(secret, "session")) is None:
            raise NotSignedIn("the sign-in has expired")
        return user

    def invited(self, secret: str) -> User | None:
        return self._holder(secret, "invitation")

    def sign_in(self, name: str, secret: str, browser: str) -> SignedIn:
        """By password or by token. A token needs no name."""
        name, token = experimenters.plain_name(name), secret.strip()
        with one_guess(self._context, self._guess_key(name, browser)):
            if (user := self._token_holder(token)) and name in {"", user.name}:
                with self._db.write() as connection:
                    return self._start_session(connection, user.id, token=token)
            if not name:
                raise NotSignedIn("the token is wrong; a password needs your name as well")
            with self._db.read() as connection:
                row = experimenters.row_named(connection, name)
            if not passwords.matches(secret, row.password_hash if row else None) or row is None:
                raise NotSignedIn(_WRONG)
            with self._db.write() as connection:
                _require_unchanged(connection, row)
                return self._start_session(connection, row.id)

    def sign_in_with_link(self, secret: str) -> SignedIn:
        if self._holder(secret, "link") is None:  # a made-up link must not take the write lock
            raise NotSignedIn(SPENT_LINK)
        with self._db.write() as connection:
            return self._start_session(connection, _use_up(connection, secret, "link"))

    def accept_invitation(self, secret: str, password: str) -> SignedIn:
        password_hash = passwords.hashed(password)
        with self._db.write() as connection:
            return self._replace_password(
                connection, _use_up(connection, secret, "invitation"), password_hash
            )

    def change_password(self, user_id: int, current: str, new: str) -> SignedIn:
        """Ends every session and link, and starts a new session. Tokens stay."""
        password_hash = passwords.hashed(new)
        with self._db.read() as connection:
            row = queries.user_by_id(connection, user_id)
        with one_guess(self._context, f"user {user_id}"):
            if row.password_hash and not passwords.matches(current, row.password_hash):
                raise BadInput("the current password is wrong")
        with self._db.write() as connection:
            _require_unchanged(connection, row)
            return self._replace_password(connection, user_id, password_hash)

    def sign_out(self, secret: str) -> None:
        with self._db.write() as connection:
            queries.revoke(connection, secret, "session", self._env_token)

    def _guess_key(self, name: str, browser: str) -> str:
        """A browser that has signed in before has a separate count, so that strangers cannot lock it out."""
        if (known := self._holder(browser, "browser")) and name in {"", known.name}:
            return f"browser {browser}"
        self._strangers.count()
        return f"name {name}"

    def _holder(self, secret: str, kind: Kind) -> User | None:
        with self._db.read() as connection:
            row = queries.holder(connection, secret, kind, self._env_token)
        return User.of(row) if row else None

    def _token_holder(self, token: str) -> User | None:
        return self.first_user() if self._is_env_token(token) else self._holder(token, "token")

    def _is_env_token(self, token: str) -> bool:
        return bool(self._env_token) and hmac.compare_digest(digest(token), digest(self._env_token))

    def _replace_password(self, connection: sa.Connection, user_id: int, password_hash: str) -> SignedIn:
        queries.set_password(connection, user_id, password_hash)
        queries.revoke_all(connection, user_id, keep=["token"])
        return self._start_session(connection, user_id)

    def _start_session(self, connection: sa.Connection, user_id: int, *, token: str = "") -> SignedIn:
        """A session that a token opened ends when that token is changed or revoked."""
        queries.revoke_expired(connection)
        if self._is_env_token(token):
            session = issue(connection, user_id, "session", key=token)
        else:
            session = issue(connection, user_id, "session", label=digest(token) if token else None)
        return SignedIn(session, issue(connection, user_id, "browser"))


def _could_be_guessed(token: str) -> bool:
    return 0 < len(token) < _SAFE_TOKEN_LENGTH


def _use_up(connection: sa.Connection, secret: str, kind: Kind) -> int:
    if (user_id := queries.revoke(connection, secret, kind)) is None:
        raise NotSignedIn(SPENT_LINK)
    return user_id


def _require_unchanged(connection: sa.Connection, user: queries.Row) -> None:
    """Checking a password is slow, and a reset in that time must win."""
    if not queries.lock_if_password_unchanged(connection, user):
        raise NotSignedIn(_WRONG)
