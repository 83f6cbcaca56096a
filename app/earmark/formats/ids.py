"""Takes the system and the utterance out of a file name or a trial's id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from earmark.errors import BadInput
from earmark.formats.archives import MAX_PATH_LENGTH
from earmark.formats.stimuli import AUDIO_SUFFIXES, MAX_NAME_LENGTH

_FIELDS = ("system", "utterance", "listener", "group")
# The fewest systems win, but a cut at the first joint has a handicap: it always yields few.
_LIKELY_PATTERNS = {
    "{system}_{utterance}": 1,
    "{system}-{utterance}": 1,
    "(?P<system>[^/]+?)_(?P<utterance>[0-9_]+)$": 1,
    "(?P<system>[^/_]+)_(?P<utterance>[^/]+)$": 2,
    "(?P<system>[^/-]+)-(?P<utterance>[^/]+)$": 2,
    "{utterance}_{system}": 2,
}


def without_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and dot + suffix.lower() in AUDIO_SUFFIXES else name


def path_parts(name: str) -> list[str]:
    """The folders and the stem of a path or URL."""
    path = unquote(urlsplit(name).path) if re.match(r"https?://[\w.:-]+/", name) else name
    return [part for part in re.split(r"[/\\]", without_suffix(path)) if part] or [name]


def without_system(stem: str, system: str) -> str:
    """What is left of SYSTEM_UTTERANCE or UTTERANCE-SYSTEM; "" for any other name."""
    own = re.escape(system)
    found = (
        system and len(stem) <= MAX_PATH_LENGTH and re.fullmatch(rf"{own}[_.-]+(.+)|(.+?)[_.-]+{own}", stem)
    )
    return found[1] or found[2] if found else ""


@dataclass(frozen=True)
class Pattern:
    text: str
    regex: re.Pattern[str]

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """A template such as {system}_{utterance}, or a regular expression with groups of those names."""
        try:
            regex = re.compile(text if "(?P<" in text else _template_regex(text))
        except (re.error, OverflowError, RecursionError) as error:
            raise BadInput(f"the pattern {text!r} cannot be read: {error}") from error
        if not regex.groupindex or not set(regex.groupindex) <= set(_FIELDS):
            raise BadInput(
                f"the pattern {text!r} must name some of {', '.join(_FIELDS)}, as in {{system}}_{{utterance}}"
            )
        return cls(text, regex)

    @property
    def fields(self) -> list[str]:
        return list(self.regex.groupindex)

    def match(self, name: str) -> dict[str, str] | None:
        """An audio file's ending counts only if the pattern spells it out."""
        for form in ("/".join(path_parts(name)), name.replace("\\", "/")):
            found = len(form) <= MAX_PATH_LENGTH and self.regex.search(form)  # its time is not linear
            if found and all(found.groupdict().values()):
                return found.groupdict()
        return None


def _template_regex(template: str) -> str:
    """An earlier field takes as much as it can. Leading folders are passed over."""
    parts = re.split(r"(\{\w+\}|\*)", template.replace("\\", "/"))
    wildcards = {"*": "[^/]*"} | {part: f"(?P<{part[1:-1]}>[^/]+)" for part in parts[1::2] if part != "*"}
    return "(?:^|/)" + "".join(wildcards.get(part) or re.escape(part) for part in parts) + "$"


def likely_split(names: Sequence[str]) -> tuple[Pattern, list[str]] | None:
    """A pattern that sorts these distinct ids into a few systems with several ids each, and those systems."""
    if any(len(path_parts(name)[-1]) > MAX_NAME_LENGTH for name in names):  # sentences, not ids
        return None
    found = []
    for pattern in map(Pattern.parse, _LIKELY_PATTERNS):
        matches = [match for name in names if (match := pattern.match(name))]
        systems = list(dict.fromkeys(match["system"] for match in matches))
        numbers = all(system.isdigit() for system in systems)
        if len(matches) == len(names) and 2 <= len(systems) <= len(names) / 2 and not numbers:
            found.append((pattern, systems))
    return min(found, key=lambda one: len(one[1]) * _LIKELY_PATTERNS[one[0].text], default=None)
