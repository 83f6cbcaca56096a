"""Trains an inversion model on a corpus's files, and tests one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from earmark.errors import BadInput, TooLarge, undefined_as_bad_input
from earmark.formats.corpus.sources import Entry
from earmark.formats.ema.corpus import MIN_SENTENCES, Corpus, pair_files, sentences_of
from earmark.offline.isolation import Progress, no_progress
from earmark.voice.inversion import INVERTERS
from earmark.voice.inversion.accuracy import Accuracy, accuracy
from earmark.voice.inversion.frames import Utterance, analyse, positions_at
from earmark.voice.inversion.model import Model
from earmark.voice.inversion.smoothing import FRAME_RATE
from earmark.voice.inversion.training import train

MAX_HOURS = 2  # of speech

_READING_PERCENT = 20
_STILL = 1e-3  # mm


@dataclass(frozen=True)
class Tested:
    accuracy: tuple[Accuracy, ...]
    n_frames: int
    notes: list[str]


def check_corpus(entries: Sequence[Entry], *, sentence: str | None) -> None:
    """Checks the files' names and sizes, without reading them."""
    _sentences(pair_files(entries), sentence)


def train_on(
    entries: Sequence[Entry],
    *,
    method: str | None = None,
    sentence: str | None = None,
    progress: Progress = no_progress,
) -> Model:
    """`sentence` is a regular expression that finds the sentence in a file's stem. Progress is in percent."""
    method = (method or INVERTERS[0]).lower()
    if method not in INVERTERS:
        raise BadInput(f"there is no inversion method {method!r}; choose {' or '.join(INVERTERS)}")
    corpus = pair_files(entries)
    sentences, summary = _sentences(corpus, sentence)
    read = _read(corpus, sentences, None, lambda done, total: progress(_READING_PERCENT * done // total, 100))
    channels, dead = _moving_channels(corpus, read)
    utterances, masked = _measured(corpus, read, channels)
    model = train(
        utterances,
        channels,
        method,
        progress=lambda share: progress(_READING_PERCENT + int((100 - _READING_PERCENT) * share), 100),
    )
    progress(100, 100)
    return replace(model, notes=(summary, *corpus.notes, *dead, *masked))


def evaluate(model: Model, entries: Sequence[Entry], *, progress: Progress = no_progress) -> Tested:
    corpus = pair_files(entries)
    read = _read(corpus, {stem: stem for stem in corpus.pairs}, model.channels, progress)
    trained_on = [stem for stem, one in read.items() if model.was_trained_on(one.utterance.frames)]
    if len(trained_on) == len(read):
        raise BadInput(
            f"the model was trained on all of these recordings, such as {trained_on[0]}; test it on others"
        )
    new = {stem: one for stem, one in read.items() if stem not in trained_on}
    utterances, left_out = _measured(corpus, new, model.channels)
    if trained_on:
        left_out.append(f"Left out, since the model was trained on them: {', '.join(trained_on)}.")
    estimates = [model.invert(one.frames).positions for one in utterances]
    return Tested(
        accuracy(model.channels, estimates, [one.positions for one in utterances]),
        sum(int(one.known.sum()) for one in utterances),
        [*corpus.notes, *left_out],
    )


@dataclass(frozen=True)
class _Recording:
    utterance: Utterance
    channels: Sequence[str]

    def only(self, channels: Sequence[str]) -> Utterance:
        columns = [self.channels.index(channel) for channel in channels]
        return replace(self.utterance, positions=self.utterance.positions[:, columns])


def _sentences(corpus: Corpus, pattern: str | None) -> tuple[dict[str, str], str]:
    sentences, rule = sentences_of(list(corpus.pairs), pattern)
    first, count = next(iter(sentences)), len(set(sentences.values()))
    summary = (
        f"{len(sentences)} recordings of {count} sentence{'' if count == 1 else 's'}, by {rule}: "
        f"{first} is sentence {sentences[first]}"
    )
    if count < MIN_SENTENCES:
        raise BadInput(
            f"training needs {MIN_SENTENCES} sentences at least, and found {summary}. "
            "If that is wrong, give the sentence's pattern; .+ makes each file a sentence"
        )
    return sentences, f"Found {summary}."


def _read(
    corpus: Corpus, sentences: Mapping[str, str], channels: Sequence[str] | None, progress: Progress
) -> dict[str, _Recording]:
    """With `channels`, or all that each file has."""
    read: dict[str, _Recording] = {}
    n_frames = 0
    for stem, pair in corpus.pairs.items():
        progress(len(read), len(corpus.pairs))
        audio, ema = pair.read()
        with undefined_as_bad_input((pair.audio or pair.ema).path):
            frames = analyse(audio.mono(), audio.rate)
        with undefined_as_bad_input(pair.ema.path):
            positions = positions_at(frames, ema, channels or ema.channels)
        read[stem] = _Recording(Utterance(sentences[stem], frames, positions), channels or ema.channels)
        if (n_frames := n_frames + len(positions)) > MAX_HOURS * 3600 * FRAME_RATE:
            raise TooLarge(f"the corpus holds more than the limit of {MAX_HOURS} hours of speech")
    return read


def _moving_channels(corpus: Corpus, read: Mapping[str, _Recording]) -> tuple[list[str], list[str]]:
    """The channels to model, and a note on the others."""
    counts = Counter(channel for one in read.values() for channel in one.channels)
    common = [channel for channel, count in counts.items() if 2 * count >= len(read)]
    for stem, one in read.items():
        if absent := [channel for channel in common if channel not in one.channels]:
            path = corpus.pairs[stem].ema.path
            raise BadInput(f"{path}: lacks the channels {', '.join(absent)}, which the other files have")
    tracks = (one.only(common).positions for one in read.values())
    moves = np.any([np.fmax.reduce(track) - np.fmin.reduce(track) > _STILL for track in tracks], axis=0)
    moving = list(compress(common, moves))
    if not moving:
        raise BadInput("the EMA files have no moving channel in common")
    dead = ", ".join(channel for channel in counts if channel not in moving)
    note = f"Left out the channels that never move, or that most files lack: {dead}."
    return moving, [note] if dead else []


def _measured(
    corpus: Corpus, read: Mapping[str, _Recording], channels: Sequence[str]
) -> tuple[list[Utterance], list[str]]:
    """The utterances that have frames with all the channels, and notes on what is masked."""
    utterances = {corpus.pairs[stem].ema.path.name: one.only(channels) for stem, one in read.items()}
    kept = [one for one in utterances.values() if one.known.any()]
    notes = []
    if empty := ", ".join(name for name, one in utterances.items() if not one.known.any()):
        notes.append(f"Left out, since no frame of speech has all the channels: {empty}.")
    if not kept:
        raise BadInput(f"no frame of speech has all the channels in {empty}")
    if masked := sum(int((~one.known).sum()) for one in kept):
        notes.append(f"Left out {masked:,} frames of speech where the EMA has a long gap or has ended.")
    return kept, notes
