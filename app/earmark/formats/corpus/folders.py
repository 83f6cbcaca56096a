"""Which folder names a system, and which a speaker. A speaker's folder must never pass for a system."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from earmark.errors import BadInput, Unclear
from earmark.formats.corpus.files import utterance_name
from earmark.formats.corpus.records import Utterance, speaker_and_stem
from earmark.formats.corpus.sources import Entry
from earmark.formats.corpus.stimuli import StimulusFile
from earmark.formats.names import clean_name, default_reference, in_order
from earmark.formats.tables.table import some_of

LAYOUT = "The layout is SYSTEM/UTTERANCE.wav, SYSTEM/wav/UTTERANCE.wav or SYSTEM/SPEAKER/UTTERANCE.wav"
_AUDIO_FOLDER = re.compile(r"wavs?|audios?", re.I)
_SPEAKER = re.compile(r"(spk|spkr|speaker)[_-]?\d+|p\d{3}", re.I)  # the last as in VCTK
_NAME_EACH = "give each system as NAME=PATH, or upload each with its `system`"

Folders = tuple[str, ...]


def arrange_systems(
    entries: Sequence[Entry], source: str, utterances: Mapping[str, Utterance], strip: Sequence[str] = ()
) -> list[StimulusFile]:
    """The systems are the first folders in which the paths differ. What lies above only encloses them."""
    examples = _examples(entries)
    depth = _shared_depth(examples)
    if len(examples) == 1:
        (folder,) = examples
        depth -= 2 if len(folder) > 1 and _is_inner(folder[-1]) else 1
    homes: dict[str, Folders] = {}
    for folder, entry in examples.items():
        if not 0 <= depth < len(folder):
            raise BadInput(f"{entry.path}: not in a system's folder. {LAYOUT}")
        home = folder[: depth + 1]
        if (other := homes.setdefault(system := clean_name(home[-1]), home)) != home:
            raise BadInput(f"{'/'.join(other)} and {'/'.join(home)}: two folders for one system, {system}")
    speakers = _speakers(examples, depth + 1)
    files = [
        StimulusFile(clean_name(folder[depth]), utterance_name(entry.path, strip), entry, speakers[folder])
        for entry in entries
        if (folder := entry.path.parent.parts)
    ]
    _check_systems(files, source, utterances)
    return files


def arrange_one_system(
    entries: Sequence[Entry], system: str, strip: Sequence[str] = ()
) -> list[StimulusFile]:
    """The folders in which the paths differ are taken for speakers."""
    examples = _examples(entries)
    speakers = _speakers(examples, _shared_depth(examples) if len(examples) > 1 else 0)
    if reference := default_reference(filter(None, speakers.values())):
        raise BadInput(
            f"{system}: it holds a folder called {reference}, so it seems to be a folder of systems and not "
            "one system. Give it alone, or give each system's folder"
        )
    return [
        StimulusFile(system, utterance_name(entry.path, strip), entry, speakers[entry.path.parent.parts])
        for entry in entries
    ]


def check_upload_is_one_system(entries: Sequence[Entry], source: str, system: str) -> None:
    """A zip's folders may be other systems, unless they lie in this one's or are named like inner folders."""
    examples = _examples(entries)
    depth = _shared_depth(examples)
    for folder in examples:
        names = [clean_name(name) for name in folder[: depth + 1]]
        if names and system not in names and not _is_inner(names[-1]):
            raise BadInput(
                f"{source}: its folders name the systems, such as {names[-1]}, but `system` says {system}. "
                f"Leave out `system`; or, if they are speakers, put them in a folder called {system}"
            )


def check_speakers(files: Sequence[StimulusFile], source: Path, known: Collection[str | None]) -> None:
    """For a lone folder that is said to be a system: the folders in it may be the systems instead."""
    speakers = in_order(file.speaker for file in files if file.speaker)
    if any(speaker not in known and not _SPEAKER.fullmatch(speaker) for speaker in speakers):
        raise Unclear(
            f"{source}: {some_of(speakers, 3)} could be systems, or one system's speakers. For systems, "
            f"leave out --no-reference; for speakers, give NAME={source}"
        )


def _is_inner(name: str) -> bool:
    """Whether it is named like a folder inside a system's."""
    return bool(_AUDIO_FOLDER.fullmatch(name) or _SPEAKER.fullmatch(name))


def _examples(entries: Sequence[Entry]) -> dict[Folders, Entry]:
    """The first file of each folder."""
    examples: dict[Folders, Entry] = {}
    for entry in entries:
        examples.setdefault(entry.path.parent.parts, entry)
    return examples


def _shared_depth(folders: Iterable[Folders]) -> int:
    return len(os.path.commonprefix(list(folders)))  # noqa: RUF071 (these are tuples of names)


def _speakers(examples: Mapping[Folders, Entry], depth: int) -> dict[Folders, str | None]:
    """The speaker of each folder. Its first `depth` parts lead to its system's folder."""
    inner: dict[Folders, dict[Folders, Folders]] = defaultdict(dict)
    for folder in examples:
        names = tuple(clean_name(name) for name in folder[depth:] if not _AUDIO_FOLDER.fullmatch(name))
        inner[folder[:depth]][folder] = names
    # A lone inner folder, as in SYSTEM/samples, is a speaker's only if another system has it as one.
    known: dict[Folders, str] = {}
    for folders in inner.values():
        shared = _shared_depth(folders.values())
        for folder, names in folders.items():
            if len(names) > shared + 1:
                raise BadInput(f"{examples[folder].path}: too many folders deep. {LAYOUT}; or {_NAME_EACH}")
            if len(set(folders.values())) > 1 and len(names) == shared:
                raise BadInput(f"{examples[folder].path}: beside speakers' folders, but in none. {LAYOUT}")
            if len(names) > shared:
                known[folder] = names[-1]
    last = {folder: names[-1] for folders in inner.values() for folder, names in folders.items() if names}
    speakers = set(known.values())
    known |= {folder: name for folder, name in last.items() if name in speakers or _SPEAKER.fullmatch(name)}
    return {folder: known.get(folder) for folder in examples}


def _check_systems(files: Sequence[StimulusFile], source: str, utterances: Mapping[str, Utterance]) -> None:
    """Asks where the folders that were taken for systems and speakers could be something else."""
    systems = in_order(file.system for file in files)
    stems: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for file in files:
        stems[file.system, file.speaker].add(file.utterance)
    speakers = Counter(speaker for _, speaker in stems if speaker)
    shares_stems = sum(map(len, stems.values())) > len(set().union(*stems.values()))

    def is_speakers_file(file: StimulusFile) -> bool:
        long_name = speaker_and_stem(file.system, file.utterance)
        listed = utterances.get(long_name) or utterances.get(file.utterance)
        # LibriSpeech has 1089/1089-134686-0000.flac.
        numbered = file.system.isdigit() and re.match(rf"{file.system}[-_]", file.utterance)
        return bool(_SPEAKER.fullmatch(file.system) or numbered or (listed and listed.speaker == file.system))

    if len(systems) > 1 and all(map(is_speakers_file, files)):
        raise Unclear(
            f"{source}: {some_of(systems, 3)} look like speakers, not systems. For one system with these "
            "speakers, give their folder as NAME=PATH, or upload it with a `system`. If they are systems, "
            "give or upload each in that way"
        )
    # In GROUP/SYSTEM/UTTERANCE.wav, the inner folders say the same sentences and no two groups share one.
    unshared = len(speakers) > 1 and max(speakers.values()) == 1 and len(systems) > 1
    grouped = unshared and shares_stems and not all(map(_SPEAKER.fullmatch, speakers))
    if grouped or default_reference(speakers):
        raise Unclear(
            f"{source}: the systems could be {some_of(systems, 3)}, or the folders in them, "
            f"{some_of(in_order(speakers), 3)}. Put the systems' folders side by side, or {_NAME_EACH}"
        )
