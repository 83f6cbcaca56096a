"""The running service leaves its address in the data folder, so that other commands print links to it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from earmark.settings import Settings

_FILE = "address"


@contextmanager
def announcing(settings: Settings) -> Iterator[None]:
    with suppress(OSError):  # a full disk is no reason to stay down
        (settings.data / _FILE).write_text(settings.public_url, encoding="utf-8")
    try:
        yield
    finally:
        if _announced(settings) == settings.public_url:  # or another service has started since
            with suppress(OSError):
                (settings.data / _FILE).unlink()


def with_service_address(settings: Settings) -> Settings:
    """EARMARK_PUBLIC_URL wins, where it is set."""
    if "public_url" in settings.model_fields_set or not (address := _announced(settings)):
        return settings
    return settings.model_copy(update={"public_url": address})


def _announced(settings: Settings) -> str:
    try:
        return (settings.data / _FILE).read_text(encoding="utf-8")
    except OSError:
        return ""
