"""Turns the arguments of `earmark score` into clips, each with its reference, prompt and text."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from earmark.errors import BadInput
from earmark.formats.audio.decoding import read_audio
from earmark.formats.corpus.arguments import is_single_file, name_systems, read_systems, split_argument
from earmark.formats.corpus.corpus import Corpus, corpus_of
from earmark.formats.corpus.files import files_by_utterance, strip_advice, utterance_name
from earmark.formats.corpus.folders import check_speakers
from earmark.formats.corpus.reader import read_corpus
from earmark.formats.corpus.sources import Entry, OnDisk
from earmark.formats.corpus.stimuli import StimulusFile
from earmark.formats.corpus.utterances import UtteranceTable
from earmark.formats.ema.reader import EMA_SUFFIXES, read_ema
from earmark.formats.names import clean_name, default_reference, in_order
from earmark.formats.tables.table import some_of
from earmark.formats.tracks.cepstra import CEPSTRA_SUFFIXES, read_cepstra
from earmark.formats.tracks.contours import CONTOUR_SUFFIXES, read_contour
from earmark.formats.tracks.labels import LABEL_SUFFIXES, read_events
from earmark.metrics.options import Need, Options
from earmark.metrics.recording import Source

T = TypeVar("T")
log = logging.getLogger("earmark")

_FIRST_ARGUMENT = "the reference"  # its system's name, since a test may lie in a folder of the same name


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
            source = replace(source, events=_or_reason(partial(read_events, self.labels, tier=options.tier)))
        return replace(source, ema=_or_reason(partial(read_ema, self.ema))) if self.ema else source


def _or_reason(read: Callable[[], T]) -> T | str:
    """A bad file of labels or EMA costs only the metrics that need it."""
    try:
        return read()
    except BadInput as error:
        return str(error)


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus  # its files get the rows
    references: Mapping[str, StimulusFile]  # by utterance
    reference_system: str | None = None  # if it is among the corpus's systems
    is_comparison: bool = False  # REFERENCE TEST...
    single_files: Collection[Path | None] = ()  # those that were arguments themselves

    def reference_of(self, file: StimulusFile) -> StimulusFile | None:
        """Two files that are named as arguments are a pair, whatever they are called."""
        if file.system == self.reference_system:
            return None
        first = next(iter(self.references.values()), None)
        if self.is_comparison and first and all(f.entry.file in self.single_files for f in (first, file)):
            return first
        return self.references.get(file.utterance)


def read_inputs(
    source: OnDisk,
    arguments: Sequence[str],
    table: UtteranceTable | None,
    *,
    reference: str | None,
    no_reference: bool,
    strip: Sequence[str],
) -> Inputs:
    if not arguments:
        raise BadInput("give a folder of systems, or a reference and at least one other file or folder")
    if reference and no_reference:
        raise BadInput("give --reference or --no-reference, not both")
    if arguments[1:] and not reference and not no_reference:
        return _read_comparison(source, arguments, table, strip)
    name, path = split_argument(source, arguments[0])
    if arguments[1:] or no_reference or name or is_single_file(path):
        systems = name_systems(source, arguments)
        files = read_systems(source, systems, strip=strip, stand_ins=partial(_ready_tracks, strip=strip))
        if not arguments[1:] and not name:
            check_speakers(files, path, {u.speaker for u in table.utterances.values()} if table else ())
        corpus, single_files = corpus_of(files, table, require_prompts=False), {path for _, path in systems}
    else:
        single_files = set()
        corpus = read_corpus(
            source,
            arguments[0],
            utterances=table,
            find_texts=True,
            reference=reference,
            strip=strip,
            require_prompts=False,
        )
    system = None if no_reference else _reference_system(corpus.systems, reference, source, arguments)
    references = {file.utterance: file for file in corpus.files if file.system == system}
    inputs = Inputs(corpus, references, system, single_files=single_files)
    for line in [*corpus.summary(), *([] if no_reference else _reference_lines(inputs))]:
        log.info("%s", line)
    return inputs


def _read_comparison(
    source: OnDisk, arguments: Sequence[str], table: UtteranceTable | None, strip: Sequence[str]
) -> Inputs:
    """The first argument is the reference, unless another is given as reference=PATH."""
    names = {argument: split_argument(source, argument)[0] or "" for argument in arguments}
    first, *others = sorted(arguments, key=lambda argument: names[argument].casefold() != "reference")
    _, reference = split_argument(source, first)
    tests = name_systems(source, others, reference)
    if len(tests) > 1:  # as in `earmark score audio/reference audio/*`
        tests = [(name, path) for name, path in tests if not (path.is_dir() and path.samefile(reference))]
    if not tests:
        raise BadInput("give a reference and at least one other file or folder to score")
    for name, path in tests:  # `earmark score audio/*` puts another system first
        if name.casefold() == "reference" and not path.samefile(reference):
            log.warning("The reference is %s, not %s. To change that, write reference=PATH.", reference, path)
    systems = [(_FIRST_ARGUMENT, reference), *tests]
    files = read_systems(source, systems, strip=strip, stand_ins=partial(_ready_tracks, strip=strip))
    references = {file.utterance: file for file in files if file.system == _FIRST_ARGUMENT}
    corpus = corpus_of([f for f in files if f.system != _FIRST_ARGUMENT], table, require_prompts=False)
    single_files = {path for _, path in systems if is_single_file(path)}
    inputs = Inputs(corpus, references, None, True, single_files)
    if table or any(path not in single_files for _, path in tests):
        for line in corpus.summary():
            log.info("%s", line)
    for system, path in dict(tests).items():
        _warn_of_unpaired(inputs, system, path)
    return inputs


def _reference_system(
    systems: Collection[str], named: str | None, source: OnDisk, arguments: Sequence[str]
) -> str | None:
    """`named` is a system's name, or the path that the shell completed it to."""
    if named is None:
        return default_reference(systems)
    if named.rstrip("/") not in systems and source.exists(named) and not _is_among(source, named, arguments):
        raise BadInput(
            f"--reference {named}: it must name one of the systems that are scored. To compare with other "
            f"files, give them first: earmark score {named} TEST..."
        )
    if (name := clean_name(Path(named).name)) not in systems:
        raise BadInput(
            f"--reference {named}: there is no such system; choose from {some_of(list(systems), 20)}"
        )
    return name


def _is_among(source: OnDisk, named: str, arguments: Sequence[str]) -> bool:
    """Whether the path lies in an argument, or encloses one as SYSTEM does SYSTEM/wav."""
    path = source.resolve(named)
    place = path.parent.resolve() / path.name  # a system's folder may be a link
    scored = [split_argument(source, argument)[1].resolve() for argument in arguments]
    return any(place.is_relative_to(one) or one.is_relative_to(path.resolve()) for one in scored)


def _reference_lines(inputs: Inputs) -> list[str]:
    if inputs.reference_system is None:
        return ["There is no reference, so only the metrics that need none are given. See --reference."]
    tests = [file for file in inputs.corpus.files if file.system != inputs.reference_system]
    unpaired = [file.utterance for file in tests if file.utterance not in inputs.references]
    lines = [f"The reference is the system `{inputs.reference_system}`."]
    if unpaired:
        lines.append(
            f"{len(unpaired)} of the other {len(tests)} clips have no reference to be compared with."
        )
    if tests and len(unpaired) == len(tests) and (advice := strip_advice(unpaired, inputs.references)):
        lines.append(f"They would pair with {advice}")
    return lines


def _warn_of_unpaired(inputs: Inputs, system: str, path: Path) -> None:
    files = [file for file in inputs.corpus.files if file.system == system]
    names = {file.utterance for file in files}
    if extra := [file.utterance for file in files if not inputs.reference_of(file)]:
        log.warning("%s: no reference for %d: %s", path, len(extra), ", ".join(extra))
    if path not in inputs.single_files and (absent := in_order(inputs.references.keys() - names)):
        log.warning(
            "%s: no file for %d of the reference's utterances: %s", path, len(absent), ", ".join(absent)
        )
    if len(extra) == len(files) and (advice := strip_advice(names, inputs.references)):
        log.warning("%s: its files would pair with %s", path, advice)


def _ready_tracks(folder: Path, strip: Sequence[str]) -> dict[str, Path]:
    contours = files_by_utterance(folder, CONTOUR_SUFFIXES, strip=strip, ranked=True)
    return contours | files_by_utterance(folder, CEPSTRA_SUFFIXES, strip=strip)


@dataclass(frozen=True)
class Clip:
    system: str
    utterance: str
    test: Files
    reference: Files | None
    prompt: Files | None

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
    inputs: Inputs,
    options: Options,
    path_of: Callable[[Entry], Path],
    *,
    labels: Path | None,
    ema: Path | None,
    strip: Sequence[str],
) -> list[Clip]:
    """In the order of the corpus's files. `path_of` gives a file's place on disk."""

    @cache
    def contours_in(folder: Path) -> dict[str, Path]:
        return files_by_utterance(folder, CONTOUR_SUFFIXES, strip=strip, ranked=True)

    def files_of(file: StimulusFile) -> Files:
        path = path_of(file.entry)
        suffix = path.suffix.lower()
        if suffix in CONTOUR_SUFFIXES:
            return Files(contour=path)
        if suffix in LABEL_SUFFIXES:
            raise BadInput(f"{path}: a label file; give it with --labels")
        is_cepstra = suffix in CEPSTRA_SUFFIXES
        # What lies beside audio, such as a transcript or an old contour, is read only when asked for.
        wants_contour = path not in inputs.single_files if is_cepstra else options.f0 == "given"
        contour = contours_in(path.parent).get(utterance_name(path, strip)) if wants_contour else None
        return Files(contour=contour, cepstra=path) if is_cepstra else Files(path, contour)

    read_labels = partial(read_events, tier=options.tier)
    labelled = _annotations(inputs.references, labels, LABEL_SUFFIXES, read_labels, strip) if labels else {}
    measured = _annotations(inputs.references, ema, EMA_SUFFIXES, read_ema, strip) if ema else {}
    references = {
        name: replace(files_of(file), labels=labelled.get(name), ema=measured.get(name))
        for name, file in inputs.references.items()
    }
    prompts = {prompt: Files(path_of(entry)) for prompt, entry in inputs.corpus.prompts.items()}
    clips = []
    for file in inputs.corpus.files:
        paired = inputs.reference_of(file)
        reference = references[paired.utterance] if paired else None
        test = references[file.utterance] if file.system == inputs.reference_system else files_of(file)
        prompt = prompts.get(inputs.corpus.utterances[file.utterance].prompt or "")
        clips.append(Clip(file.system, file.utterance, test, reference, prompt))
    return clips


def _annotations(
    references: Collection[str],
    path: Path,
    suffixes: Sequence[str],
    read: Callable[[Path], object],
    strip: Sequence[str],
) -> dict[str, Path]:
    """Each utterance's file of labels or EMA, from a folder or a single file."""
    if not references:
        raise BadInput(f"{path}: labels and EMA describe the reference, and there is none")
    if path.is_dir():
        found = files_by_utterance(path, suffixes, strip=strip, ranked=True)
    else:
        read(path)  # a bad file that is named as an argument stops the command
        found = {next(iter(references)) if len(references) == 1 else utterance_name(path, strip): path}
    if not found.keys() & references:
        raise BadInput(
            f"{path}: no file of {', '.join(suffixes)} is named after one of the reference's utterances"
        )
    return found
