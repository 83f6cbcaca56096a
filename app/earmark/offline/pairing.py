"""Pairs the files of `earmark score` by utterance, and reads them."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from earmark.errors import BadInput
from earmark.formats.audio.decoding import read_audio
from earmark.formats.corpus.files import files_by_utterance, strip_advice, utterance_name
from earmark.formats.corpus.layouts import subfolder_advice, system_names
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.formats.ema.reader import EMA_SUFFIXES, read_ema
from earmark.formats.names import in_order
from earmark.formats.tracks.cepstra import CEPSTRA_SUFFIXES, read_cepstra
from earmark.formats.tracks.contours import CONTOUR_SUFFIXES, read_contour
from earmark.formats.tracks.labels import LABEL_SUFFIXES, read_events
from earmark.metrics.base import Need
from earmark.metrics.engine.recording import Source
from earmark.metrics.options import Options

T = TypeVar("T")
log = logging.getLogger("earmark")


@dataclass(frozen=True)
class Files:
    """Of one utterance of one system."""

    audio: Path | None = None
    contour: Path | None = None
    cepstra: Path | None = None
    labels: Path | None = None
    ema: Path | None = None

    def __str__(self) -> str:
        return str(self.audio or self.cepstra or self.contour)

    def read(self, options: Options) -> Source:
        source = Source(
            read_audio(self.audio) if self.audio else None,
            read_contour(self.contour) if self.contour else None,
            read_cepstra(self.cepstra, width=options.cepstra_width) if self.cepstra else None,
        )
        if self.labels:
            source = replace(source, events=_or_why(partial(read_events, self.labels, tier=options.tier)))
        return replace(source, ema=_or_why(partial(read_ema, self.ema))) if self.ema else source


def _or_why(read: Callable[[], T]) -> T | str:
    """A bad file of labels or EMA costs only the metrics that need it."""
    try:
        return read()
    except BadInput as error:
        return str(error)


@dataclass(frozen=True)
class FilePair:
    system: str
    utterance: str
    reference: Files | None
    test: Files

    def allows(self) -> set[Need]:
        sides = (self.reference or self.test, self.test)
        audio = all(side.audio for side in sides)
        possible: dict[Need, bool] = {
            "audio": audio,
            "cepstra": audio or all(side.cepstra for side in sides),
            "f0": all(side.audio or side.contour for side in sides),
        }
        return {need for need, is_possible in possible.items() if is_possible}


def pair_up(
    reference: Path,
    tests: Sequence[Path],
    options: Options,
    *,
    labels: Path | None,
    ema: Path | None,
    strip: Sequence[str],
) -> list[FilePair]:
    references = _utterances(reference, options, strip)
    read_labels = partial(read_events, tier=options.tier)
    labelled = _beside(references, labels, LABEL_SUFFIXES, read_labels, strip) if labels else {}
    measured = _beside(references, ema, EMA_SUFFIXES, read_ema, strip) if ema else {}
    references = {
        u: replace(files, labels=labelled.get(u), ema=measured.get(u)) for u, files in references.items()
    }
    pairs: dict[tuple[str, str], FilePair] = {}
    _, *systems = system_names([path if path.is_dir() else path.parent for path in (reference, *tests)])
    for system, test in zip(systems, tests, strict=True):
        if len(tests) > 1 and test.is_dir() and test.samefile(reference):
            continue  # as in `earmark score audio/reference audio/*`
        own = _utterances(test, options, strip)
        # Two files named outright are a pair, whatever they are called.
        outright = not reference.is_dir() and not test.is_dir()
        matches = dict.fromkeys(own, *references.values()) if outright else references
        for utterance, files in own.items():
            pair = FilePair(system, utterance, matches.get(utterance), files)
            if (twin := pairs.setdefault((system, utterance), pair)) != pair:
                raise BadInput(f"{twin.test} and {files}: two files with one name, {system}/{utterance}")
        _list_unpaired(test, own, matches)
    if not pairs:
        raise BadInput("give a reference and at least one other file or folder to score")
    return list(pairs.values())


def _list_unpaired(test: Path, own: dict[str, Files], references: dict[str, Files]) -> None:
    if extra := in_order(own.keys() - references.keys()):
        log.warning("%s: no reference for %d: %s", test, len(extra), ", ".join(extra))
    if test.is_dir() and (absent := in_order(references.keys() - own.keys())):
        log.warning(
            "%s: no file for %d of the reference's utterances: %s", test, len(absent), ", ".join(absent)
        )
    if len(extra) == len(own) and (advice := strip_advice(own.keys(), references.keys())):
        log.warning("%s: its files would pair with %s", test, advice)


def _utterances(path: Path, options: Options, strip: Sequence[str]) -> dict[str, Files]:
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder")
    if not path.is_dir():
        return {utterance_name(path, strip): _single_file(path, options)}
    audio = files_by_utterance(path, AUDIO_SUFFIXES, strip=strip)
    # What lies beside audio, such as a transcript or an old contour, is read only when asked for.
    wanted = options.f0 == "given" or not audio
    contours = files_by_utterance(path, CONTOUR_SUFFIXES, strip=strip, ranked=True) if wanted else {}
    cepstra = {} if audio else files_by_utterance(path, CEPSTRA_SUFFIXES, strip=strip)
    if not (names := list(audio) or list(cepstra | contours)):
        advice = subfolder_advice(path, AUDIO_SUFFIXES)
        raise BadInput(f"{path}: no audio, contours or cepstra directly in this folder. {advice}")
    return {name: Files(audio.get(name), contours.get(name), cepstra.get(name)) for name in names}


def _single_file(path: Path, options: Options) -> Files:
    suffix = path.suffix.lower()
    if suffix in CONTOUR_SUFFIXES:
        return Files(contour=path)
    if suffix in CEPSTRA_SUFFIXES:
        return Files(cepstra=path)
    if suffix in LABEL_SUFFIXES:
        raise BadInput(f"{path}: a label file; give it with --labels")
    beside = files_by_utterance(path.parent, CONTOUR_SUFFIXES, ranked=True) if options.f0 == "given" else {}
    return Files(audio=path, contour=beside.get(utterance_name(path)))


def _beside(
    references: Collection[str],
    given: Path,
    suffixes: Sequence[str],
    read: Callable[[Path], object],
    strip: Sequence[str],
) -> dict[str, Path]:
    """Each utterance's file of labels or EMA, from a folder or a single file."""
    if given.is_dir():
        found = files_by_utterance(given, suffixes, strip=strip, ranked=True)
    else:
        read(given)  # named outright, a bad file stops the command
        found = {next(iter(references)) if len(references) == 1 else utterance_name(given, strip): given}
    if not found.keys() & references:
        raise BadInput(
            f"{given}: no file of {', '.join(suffixes)} is named after one of the reference's utterances"
        )
    return found
