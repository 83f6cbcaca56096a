"""Passwords, hashed with Argon2id."""

import unicodedata

from pwdlib import PasswordHash

from earmark.errors import BadInput

SHORTEST, LONGEST = 10, 200
_ARGON2 = PasswordHash.recommended()


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise BadInput(f"a password needs {SHORTEST}-{LONGEST} characters")
    return _ARGON2.hash(_encoded(password))


def matches(password: str, password_hash: str | None) -> bool:
    if password_hash is None:
        _ARGON2.hash(b"")  # as slow as a real check, so that the time taken does not show who has an account
        return False
    return _ARGON2.verify(_encoded(password), password_hash)


def _encoded(password: str) -> bytes:
    # Keyboards differ in how they compose an accent.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
