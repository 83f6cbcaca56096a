"""Two speakers' parallel recordings with EMA, split by sentence into training and test."""

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from earmark.errors import BadInput
from earmark.formats.corpus.files import files_by_utterance
from earmark.formats.corpus.sources import Entry
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.formats.ema.corpus import sentences_of
from earmark.formats.ema.reader import EMA_SUFFIXES
from earmark.formats.names import clean_name, in_order

_TEST_SHARE = 60 / 460  # leaves 400 of MOCHA's sentences to train on

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class Speaker:
    name: str
    audio: Mapping[str, Path]  # by utterance
    ema: Mapping[str, Path]
    held_out: frozenset[str] | None  # if the corpus has its own test folder

    def entries(self, utterances: list[str], *kinds: Mapping[str, Path]) -> list[Entry]:
        """The files, under their utterances' names."""
        paths = ((utterance, files[utterance]) for utterance in utterances for files in kinds)
        return [Entry.on_disk(path, PurePosixPath(utterance + path.suffix)) for utterance, path in paths]


@dataclass(frozen=True)
class ParallelCorpus:
    speakers: tuple[Speaker, Speaker]
    training: list[str]
    test: list[str]


def parallel_corpus(first: Path, second: Path, *, sentence: str | None) -> ParallelCorpus:
    one, other = _speaker(first), _speaker(second)
    if not one.audio.keys() & other.audio.keys():
        one, other = _without_prefix(one), _without_prefix(other)
    if one.name.casefold() == other.name.casefold():
        raise BadInput(f"{first} and {second}: the speakers' folders need different names")
    shared = in_order(one.audio.keys() & other.audio.keys() & one.ema.keys() & other.ema.keys())
    if not shared:
        raise BadInput(
            f"{first} and {second}: no utterance has audio and EMA of the same name from both speakers"
        )
    if lacking := in_order((one.audio.keys() | other.audio.keys()) - set(shared)):
        log.warning("Left out, lacking one speaker's audio or EMA: %s", ", ".join(lacking))
    sentences, rule = sentences_of(shared, sentence)
    if one.held_out is None and other.held_out is None:
        distinct = in_order(sentences.values())
        count = max(2, round(_TEST_SHARE * len(distinct)))
        tested = {distinct[(2 * turn + 1) * len(distinct) // (2 * count)] for turn in range(count)}
        test = [utterance for utterance in shared if sentences[utterance] in tested]
    else:
        test = [u for u in shared if u in (one.held_out or ()) or u in (other.held_out or ())]
        tested = {sentences[utterance] for utterance in test}
    training = [utterance for utterance in shared if sentences[utterance] not in tested]
    if leaked := in_order(set(shared) - {*training, *test}):
        log.warning("Left out of training, being test sentences by %s: %s", rule, ", ".join(leaked))
    if not (training and test):
        raise BadInput(f"{first} and {second}: too few sentences, by {rule}, for both training and test")
    return ParallelCorpus((one, other), training, test)


def _speaker(folder: Path) -> Speaker:
    parts = [folder / "train", folder / "test"]
    is_split = all(part.is_dir() for part in parts)
    audio: dict[str, Path] = {}
    ema: dict[str, Path] = {}
    for part in parts if is_split else [folder]:
        found = files_by_utterance(part, AUDIO_SUFFIXES)
        if twice := in_order(found.keys() & audio.keys()):
            raise BadInput(f"{folder}: {twice[0]} is in both train and test")
        audio |= found
        ema |= files_by_utterance(part, EMA_SUFFIXES, ranked=True)
    if not audio:
        raise BadInput(f"{folder}: no audio files in this folder, nor in folders called train and test")
    return Speaker(clean_name(folder.resolve().name), audio, ema, frozenset(found) if is_split else None)


def _without_prefix(speaker: Speaker) -> Speaker:
    """As in MOCHA, where fsew0_001 and msak0_001 are one sentence."""
    prefix = re.sub(r"[^-_. ]*$", "", os.path.commonprefix(list(speaker.audio)))  # noqa: RUF071
    audio = {u.removeprefix(prefix): path for u, path in speaker.audio.items()}
    ema = {u.removeprefix(prefix): path for u, path in speaker.ema.items()}
    held_out = speaker.held_out and frozenset(u.removeprefix(prefix) for u in speaker.held_out)
    return Speaker(speaker.name, audio, ema, held_out)
