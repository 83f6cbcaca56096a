"""Errors whose message is meant for the user."""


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


class Undefined(Exception):
    """A figure has no value. The message is the reason shown in its place."""
