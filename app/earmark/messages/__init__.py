"""The listener's interface in other languages: one JSON file each, keyed by the English text."""

import json
from collections import ChainMap
from functools import cache
from importlib.resources import files

_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}


@cache
def catalogue(language: str) -> dict[str, str]:
    """Empty for English, and for a language that has none."""
    file = files(__package__) / f"{language}.json"
    return json.loads(file.read_text(encoding="utf-8"))["messages"] if file.is_file() else {}


class Translator:
    """The experimenter's `wording` comes first. What has no translation stays as it is."""

    def __init__(self, language: str, wording: dict[str, str]) -> None:
        primary = language.partition("-")[0]
        self.messages = ChainMap(wording, catalogue(primary))
        self.direction = "rtl" if primary in _RIGHT_TO_LEFT else "ltr"

    def __call__(self, text: str) -> str:
        return text and self.messages.get(text, text)
