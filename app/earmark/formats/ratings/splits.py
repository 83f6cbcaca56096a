"""The ways in which file names or ids may hold the system and the sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earmark.formats.corpus.ids import Pattern, path_parts, without_system
from earmark.formats.corpus.stimuli import MAX_NAME_LENGTH
from earmark.formats.ratings.vocabulary import UTTERANCE_ID

# In vits_utt3, the utt3 is clearly a sentence, so the rest is the system.
_PLAIN = (
    rf"(?i)(?:^|/)(?P<system>[^/]+?)[ _.:-]+(?P<utterance>{UTTERANCE_ID})$",
    rf"(?i)(?:^|/)(?P<utterance>{UTTERANCE_ID})[ _.:-]+(?P<system>[^/]+)$",
)
_LIKELY = (
    "(?P<system>[^/]+)/(?P<utterance>[^/]+/[^/]+)$",
    "{system}/{utterance}",
    "(?P<system>[^/]+?)_(?P<utterance>[0-9_]+)$",
    "(?P<system>[^/_]+)_(?P<utterance>[^/]+)$",
    "(?P<system>[^/-]+)-(?P<utterance>[^/]+)$",
    "{system}_{utterance}",
    "{system}-{utterance}",
    "{utterance}_{system}",
    "{utterance}-{system}",
)
_MOST_FIELDS, _MOST_OFFERED = 8, 3


@dataclass(frozen=True)
class Split:
    pattern: str
    stimuli: tuple[tuple[str, str], ...]  # each name's system and sentence

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(system for system, _ in self.stimuli))

    @property
    def systems_a_sentence(self) -> float:
        return len(set(self.stimuli)) / len({sentence for _, sentence in self.stimuli})


def plain_patterns() -> list[Pattern]:
    return [*map(Pattern, _PLAIN)]


def plain_split(names: Sequence[str]) -> Pattern | None:
    """If each name is a system and a sentence such as utt3, and the systems share sentences."""
    for pattern in plain_patterns():
        split = _split(pattern, names)
        if split and split.systems_a_sentence > 1 and not _split_further(split.systems):
            return pattern
    return None


def _split_further(systems: Sequence[str]) -> bool:
    """True for vits_anna, vits_ben, taco_anna and taco_ben: a part of these may be the speaker."""
    return any(split.systems_a_sentence == len(split.systems) for split in likely_splits(systems))


def likely_splits(names: Sequence[str]) -> list[Split]:
    """Those that sort these distinct names into a few systems with several names each; the best first."""
    if any(len(path_parts(name)[-1]) > MAX_NAME_LENGTH for name in names):  # sentences, not ids
        return []
    found: dict[tuple[int, ...], Split] = {}
    for text in (*_LIKELY, *_inner_fields(names[0] if names else "")):
        split = _split(Pattern(text), names)
        if split and 2 <= len(split.systems) <= len(names) / 2 and not all(map(str.isdigit, split.systems)):
            places = {system: place for place, system in enumerate(split.systems)}
            sorting = tuple(places[system] for system, _ in split.stimuli)
            if sorting not in found or _reads_better(split, found[sorting]):
                found[sorting] = split
    # In a listening test, systems say the same sentences. So prefer the splits in which they do.
    shared = [split for split in found.values() if split.systems_a_sentence > 1]
    shared.sort(key=lambda split: -split.systems_a_sentence / len(split.systems))
    return (shared or list(found.values()))[:_MOST_OFFERED]


def _reads_better(split: Split, than: Split) -> bool:
    """Chooses between two splits that group the names in the same way."""
    if split.stimuli == than.stimuli:
        return len(split.pattern) < len(than.pattern)
    return split.systems_a_sentence > than.systems_a_sentence


def _inner_fields(name: str) -> Iterator[str]:
    """Templates such as *_{system}_*, for names with as many fields as this one."""
    joints = re.findall("[_-]", path_parts(name)[-1])
    for place in range(1, len(joints) if len(joints) < _MOST_FIELDS else 0):
        yield "".join(f"*{joint}" for joint in joints[:place]) + "{system}" + "*".join([*joints[place:], ""])


def _split(pattern: Pattern, names: Sequence[str]) -> Split | None:
    stimuli = []
    for name in names:
        if (fields := pattern.match(name)) is None:
            return None
        stimuli.append((fields["system"], fields.get("utterance") or sentence_in(name, fields["system"])))
    return Split(pattern.text, tuple(stimuli)) if stimuli else None


def sentence_in(name: str, system: str) -> str:
    stem = path_parts(name)[-1]
    return without_system(stem, system) or stem


def system_folders(names: Sequence[str]) -> dict[str, str] | None:
    """Each name's system, if only one level of its folders varies. A second could be the speaker."""
    folders = {name: tuple(path_parts(name)[:-1]) for name in names}
    if not all(folders.values()):
        return None
    for level in range(1, min(map(len, folders.values()), default=0) + 1):
        systems = {name: path[-level] for name, path in folders.items()}
        if len(set(systems.values())) > 1:
            return systems if len(set(systems.values())) == len(set(folders.values())) else None
    return None
