"""Errors whose message is meant for the user."""

from collections.abc import Iterable, Mapping
from typing import Any


class EarmarkError(Exception):
    """A mistake that the user can put right. The message names the cause."""


class BadInput(EarmarkError):
    """A file, value or option that cannot be used."""


class TooLarge(BadInput):
    """Input past a stated limit."""


class NotFound(EarmarkError):
    """An experiment, link or trial that does not exist."""


class Conflict(EarmarkError):
    """A request that the present state does not allow."""


class Closed(EarmarkError):
    """A test that no longer takes answers."""


class NotSignedIn(EarmarkError):
    """Missing or wrong credentials."""


class Forbidden(EarmarkError):
    """A request that another site made with the experimenter's cookie."""


class TooOften(EarmarkError):
    """Too many attempts in a short time. Trying later will work."""


class Undefined(Exception):
    """A figure has no value. The message is the reason shown in its place."""


def explain_validation(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings as one line."""
    lines = []
    for error in errors:
        where = ".".join(str(part) for part in error["loc"] if part not in {"body", "query", "path"})
        cause = "there is no such setting here" if error["type"] == "extra_forbidden" else error["msg"]
        lines.append(f"{where}: {cause}" if where else cause)
    return "; ".join(lines)
