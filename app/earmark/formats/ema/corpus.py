"""A corpus of audio and EMA files, paired by their stem, and the sentence that each pair holds."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from earmark.errors import BadInput, TooLarge, file_errors
from earmark.formats.archives import check_entry_count
from earmark.formats.audio.decoding import MAX_FILE_BYTES, Audio, check_file_size, decode_audio
from earmark.formats.corpus.files import pick_by_utterance
from earmark.formats.corpus.sources import Entry, is_hidden, upload_entries
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.formats.ema.haskins import read_embedded_audio
from earmark.formats.ema.reader import EMA_SUFFIXES, MAX_EMA_BYTES, Ema, decode_ema
from earmark.formats.names import in_order
from earmark.formats.text import check_size, read_bytes

MIN_SENTENCES = 3
MAX_PAIRS = 10_000
MAX_CORPUS_BYTES = 8 * 2**30


@dataclass(frozen=True)
class Pair:
    audio: Entry | None  # None for a Haskins file, which holds the audio too
    ema: Entry

    def read(self) -> tuple[Audio, Ema]:
        data, name = self.ema.read(), str(self.ema.path)
        ema = decode_ema(data, name)
        if self.audio:
            return decode_audio(self.audio.read(), str(self.audio.path)), ema
        return read_embedded_audio(data, name), ema


@dataclass(frozen=True)
class Corpus:
    pairs: dict[str, Pair]  # by stem
    notes: list[str]  # every file that is left out


@contextmanager
def corpus_entries(path: Path) -> Iterator[list[Entry]]:
    """The files of a folder, with those below it, or of a zip."""
    with ExitStack() as stack:
        with file_errors(path):
            file = None if path.is_dir() else stack.enter_context(path.open("rb"))
            entries = upload_entries(file, str(path)) if file else list(_files_below(path))
        yield entries


def _files_below(folder: Path) -> Iterator[Entry]:
    seen, count = set(), 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        check_entry_count(count := count + len(folders) + len(names), str(folder))
        seen.add(Path(parent).resolve())
        folders[:] = [f for f in folders if not is_hidden(f) and Path(parent, f).resolve() not in seen]
        for path in (Path(parent, name) for name in names if not is_hidden(name)):
            read = partial(read_bytes, path, most_bytes=MAX_FILE_BYTES)
            yield Entry(PurePosixPath(path.as_posix()), path.stat().st_size, read)


def pair_files(entries: Sequence[Entry]) -> Corpus:
    """Pairs audio with EMA by the files' names, without reading them."""
    by_path = {Path(entry.path): entry for entry in entries}
    audio = pick_by_utterance(by_path, AUDIO_SUFFIXES)
    tracks = pick_by_utterance(by_path, EMA_SUFFIXES, ranked=True)
    not_txt = {stem: path for stem, path in tracks.items() if path.suffix.lower() != ".txt"}
    if not_txt.keys() & audio.keys():  # then a .txt is a transcript
        tracks = not_txt
    pairs = {
        stem: Pair(by_path[audio[stem]] if stem in audio else None, by_path[tracks[stem]])
        for stem in in_order(tracks)
        if stem in audio or tracks[stem].suffix.lower() == ".mat"
    }
    if not pairs:
        raise BadInput(
            f"no audio file has an EMA file of the same stem: found {_example(audio, 'audio')} and "
            f"{_example(tracks, 'EMA')}. A corpus holds pairs such as s01.wav and s01.ema"
        )
    _check_limits(list(pairs.values()))
    notes = []
    for files, kind in ((audio, "EMA"), (tracks, "audio")):
        if alone := in_order(path.name for stem, path in files.items() if stem not in pairs):
            notes.append(f"Left out, with no {kind} file of the same stem: {', '.join(alone)}.")
    others = by_path.keys() - {*audio.values(), *tracks.values()}
    if kinds := Counter(path.suffix.lower() or path.name for path in sorted(others)):
        notes.append(f"Other files, not read: {', '.join(f'{n} {kind}' for kind, n in kinds.items())}.")
    if len(folders := in_order(str(pair.ema.path.parent) for pair in pairs.values())) > 1:
        notes.append(f"Took these folders as one speaker's: {', '.join(folders)}.")
    return Corpus(pairs, notes)


def _example(files: dict[str, Path], kind: str) -> str:
    return f"{len(files)} {kind} files such as {min(files.values())}" if files else f"no {kind} files"


def _check_limits(pairs: Sequence[Pair]) -> None:
    if len(pairs) > MAX_PAIRS:
        raise TooLarge(f"{len(pairs):,} recordings are more than the limit of {MAX_PAIRS:,} a corpus")
    for pair in pairs:
        check_size(pair.ema.size, str(pair.ema.path), most_bytes=MAX_EMA_BYTES)
        if pair.audio:
            check_file_size(pair.audio.size, str(pair.audio.path))
    if sum(entry.size for pair in pairs for entry in (pair.audio, pair.ema) if entry) > MAX_CORPUS_BYTES:
        raise TooLarge(f"the corpus is larger than the limit of {MAX_CORPUS_BYTES // 2**30} GB")


def sentences_of(stems: Sequence[str], pattern: str | None) -> tuple[dict[str, str], str]:
    """Each stem's sentence, and the rule in words.

    Without a pattern it is the number that varies most, preferring one that repeats to a running count. That
    errs on the safe side: two sentences taken for one are only held out together, but one taken for two would
    be tested on itself.
    """
    if pattern is not None:
        return {stem: _matched(stem, pattern) for stem in stems}, f"the pattern {pattern}"
    numbers = {stem: [n.lstrip("0") or "0" for n in re.findall(r"[0-9]+", stem)][::-1] for stem in stems}
    places = [
        {stem: found[at] for stem, found in numbers.items() if at < len(found)}
        for at in range(max(map(len, numbers.values()), default=0))
    ]

    def likelihood(place: dict[str, str]) -> tuple[bool, int]:
        distinct = len(set(place.values()))
        return MIN_SENTENCES <= distinct < len(place), distinct

    if not (common := [place for place in places if 2 * len(place) > len(stems)]):
        return {stem: stem for stem in stems}, "their whole names"
    chosen = max(common, key=likelihood)
    return {stem: chosen.get(stem, stem) for stem in stems}, "a number in their names"


def _matched(stem: str, pattern: str) -> str:
    try:
        found = re.search(pattern, stem)
    except (re.error, OverflowError, RecursionError) as error:
        raise BadInput(f"the sentence pattern {pattern} is not a regular expression: {error}") from error
    if not found or not (sentence := " ".join(filter(None, found.groups() or [found[0]]))):
        raise BadInput(f"the sentence pattern {pattern} finds nothing in the name {stem}")
    return sentence
