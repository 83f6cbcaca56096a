"""Takes the system and the utterance out of a file name or a trial's id."""

import math
import re
import time
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from earmark.errors import BadInput, TooLarge
from earmark.formats.archives import MAX_PATH_LENGTH
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES

if TYPE_CHECKING:
    import regex

_FIELDS = ("system", "utterance", "listener", "group", "question")
# A pattern's time limit: these seconds, plus an allowance for each name, which is about ten times what an
# ordinary pattern needs. A pattern that backtracks is stopped at its first long name.
_SPARE_SECONDS, _SECONDS_A_NAME = 2.0, 1e-4
_LONGEST_UNROLLED = 2_000_000  # compiling writes a{9} out as aaaaaaaaa


def without_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and dot + suffix.lower() in AUDIO_SUFFIXES else name


def is_clip(name: str) -> bool:
    """A path or URL of an audio file."""
    path = name.partition("?")[0]
    return without_suffix(path) != path


def path_parts(name: str) -> list[str]:
    """The folders and the stem of a path or URL."""
    path = unquote(urlsplit(name).path) if re.match(r"https?://[\w.:-]+/", name) else name
    return [part for part in re.split(r"[/\\]", without_suffix(path)) if part] or [name]


def without_system(stem: str, system: str) -> str:
    """What is left of a name that has the system as one of its fields; "" for any other name."""
    field = rf"^{re.escape(system)}[_.-]+|[_.-]+{re.escape(system)}(?=$|[_.-])"
    rest, found = re.subn(field, "", stem, count=1) if system and len(stem) <= MAX_PATH_LENGTH else ("", 0)
    return rest if found else ""


class Pattern:
    """A template such as {system}_{utterance}, or a regular expression with groups of those names."""

    def __init__(self, text: str) -> None:
        import regex  # slow to import, and scoring needs no pattern

        self.text, self._seconds_left = text, _SPARE_SECONDS
        expression = text if "(?P<" in text else _template_regex(text)
        counts = (max(1, int(count)) for count in re.findall(r"\{\s*(\d{1,12})", expression))
        if len(expression) * math.prod(counts) > _LONGEST_UNROLLED:
            raise TooLarge(f"the pattern {text[:60]!r} is too long, or its counts in braces are too large")
        try:
            self._regex = regex.compile(expression)
        except (regex.error, OverflowError, RecursionError, ValueError, KeyError) as error:
            raise BadInput(f"the pattern {text!r} cannot be read: {error}") from error
        self.fields = list(self._regex.groupindex)
        if not self.fields or not set(self.fields) <= set(_FIELDS):
            raise BadInput(
                f"the pattern {text!r} must name some of {', '.join(_FIELDS)}, as in {{system}}_{{utterance}}"
            )

    def match(self, name: str) -> dict[str, str] | None:
        """An audio file's ending counts only if the pattern spells it out."""
        for form in ("/".join(path_parts(name)), name.replace("\\", "/")):
            found = len(form) <= MAX_PATH_LENGTH and self._search(form)
            if found and all(found.groupdict().values()):
                return found.groupdict()
        return None

    def _search(self, name: str) -> "regex.Match[str] | None":
        start = time.process_time()
        try:
            return self._regex.search(name, timeout=max(self._seconds_left, _SECONDS_A_NAME))
        except TimeoutError as error:
            raise TooLarge(
                f"the pattern {self.text!r} takes too long on {name[:60]!r}: it can match in too many ways. "
                "Make each part stop at a separator, as [^_]+ does"
            ) from error
        finally:
            self._seconds_left += _SECONDS_A_NAME - (time.process_time() - start)


def _template_regex(template: str) -> str:
    """An earlier field takes as much as it can. Leading folders are ignored."""
    parts = re.split(r"(\{\w+\}|\*)", template.replace("\\", "/"))
    wildcards = {"*": "[^/]*"} | {part: f"(?P<{part[1:-1]}>[^/]+)" for part in parts[1::2] if part != "*"}
    return "(?:^|/)" + "".join(wildcards.get(part) or re.escape(part) for part in parts) + "$"
