"""Names of systems, utterances and listeners."""

import re
import unicodedata
from collections.abc import Iterable


def clean_name(text: str) -> str:
    """macOS writes accents decomposed, and spreadsheets leave spaces around cells."""
    return unicodedata.normalize("NFC", text).strip()


def natural_key(name: str) -> tuple[list[tuple[int, str] | str], str]:
    """Sorts utt2 before utt10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    digits = [part.lstrip("0") for part in parts]
    return [(len(digits[i]), digits[i]) if i % 2 else part for i, part in enumerate(parts)], name


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names, in natural order."""
    return sorted(set(names), key=natural_key)


def look_alikes(names: Iterable[str]) -> tuple[str, str] | None:
    """The first two that differ only in letter case, spaces or a final full stop."""
    first_spelling: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"\s+|\.$", "", unicodedata.normalize("NFKC", name).casefold())
        if (other := first_spelling.setdefault(plain, name)) != name:
            return other, name
    return None


def default_reference(systems: Iterable[str]) -> str | None:
    """A system called `reference` is the reference unless another is named."""
    return next((system for system in in_order(systems) if system.casefold() == "reference"), None)
