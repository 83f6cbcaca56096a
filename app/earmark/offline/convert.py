"""`earmark convert`: from parallel recordings to a model, and from a model to converted speech."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from earmark.dsp.level import RATE
from earmark.errors import BadInput, naming_errors
from earmark.formats.audio.decoding import encode_wav
from earmark.formats.corpus.files import strip_advice
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.formats.model_files import read_model_bytes
from earmark.formats.names import in_order
from earmark.offline.isolation import Progress, no_progress
from earmark.offline.staging import staged
from earmark.offline.vocoding import named_files, recording_to_vocode, vocode_each
from earmark.voice.conversion.analysis import Analysis, Utterance
from earmark.voice.conversion.converter import Converter, decode_converter
from earmark.voice.conversion.training import check_settings, fit

__all__ = ["Analysis", "Converter", "Trained", "analyse_files", "apply", "convert_files", "fit", "train"]


@dataclass(frozen=True)
class Trained:
    converter: Converter
    utterances: list[str]
    unpaired: list[Path]


def train(
    source: Path,
    target: Path,
    *,
    method: str,
    out: Path,
    utterances: int | None = None,
    mixtures: int | None = None,
    global_variance: bool = False,
    strip: Sequence[str] = (),
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Trained:
    """Trains on the first `utterances` pairs in natural order, or on all. Never writes over a file."""
    check_settings(method, mixtures)
    sources, targets = (named_files(path, AUDIO_SUFFIXES, strip) for path in (source, target))
    if not (source.is_dir() or target.is_dir()):
        targets = dict.fromkeys(sources, target)
    if not (paired := in_order(sources.keys() & targets.keys())):
        advice = strip_advice(sources.keys(), targets.keys())
        raise BadInput(f"{source} and {target}: no recordings share a name{advice and f'; try {advice}'}")
    if utterances is not None and not 1 <= utterances <= len(paired):
        raise BadInput(f"utterances must be 1-{len(paired)}: so many pair in {source} and {target}")
    names = paired[:utterances]
    with staged(out.parent, [Path(out.name)]) as staging:
        paths = [side[name] for name in names for side in (sources, targets)]
        analyses = analyse_files(paths, jobs=jobs, progress=progress)
        pairs = list(zip(analyses[::2], analyses[1::2], strict=True))
        with naming_errors(f"{source} and {target}"):
            converter = fit(pairs, method=method, mixtures=mixtures, global_variance=global_variance)
        (staging / out.name).write_bytes(converter.encode())
    either = sources | targets
    return Trained(converter, names, [either[name] for name in in_order(sources.keys() ^ targets.keys())])


def apply(
    model: Path, audio: Path, *, out: Path, jobs: int | None = None, progress: Progress = no_progress
) -> list[Path]:
    """Converts a recording, or a folder of them, to `out/UTTERANCE.wav`."""
    converter = decode_converter(read_model_bytes(model), str(model))
    if out.suffix.lower() in AUDIO_SUFFIXES:
        raise BadInput(f"{out}: --out is a folder")
    return convert_files({out: converter}, named_files(audio, AUDIO_SUFFIXES), jobs=jobs, progress=progress)


def analyse_files(
    paths: Sequence[Path], *, jobs: int | None = None, progress: Progress = no_progress
) -> list[Analysis]:
    """What `fit` needs of each recording, in the order given."""
    return vocode_each(_analyse, paths, jobs=jobs, progress=progress)


def convert_files(
    converters: Mapping[Path, Converter],
    recordings: Mapping[str, Path],
    *,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> list[Path]:
    """Writes `FOLDER/NAME.wav` for every converter's folder: all or none, and never over a file."""
    files = {Path(f"{name}.wav"): recordings[name] for name in in_order(recordings)}
    with ExitStack() as stack:
        staging = {stack.enter_context(staged(folder, list(files))): c for folder, c in converters.items()}
        work = partial(_write_converted, converters=staging, files=files)
        vocode_each(work, list(files.values()), jobs=jobs, progress=progress)
    return [folder / file for folder in converters for file in files]


def _analyse(recording: Path) -> Analysis:
    with recording_to_vocode(recording) as audio:
        return Utterance(audio.mono(), audio.rate).analysis


def _write_converted(
    recording: Path, *, converters: Mapping[Path, Converter], files: Mapping[Path, Path]
) -> bool:
    outputs = [file for file, path in files.items() if path == recording]
    with recording_to_vocode(recording, passes=len(converters)) as audio:
        utterance = Utterance(audio.mono(), audio.rate)
        for folder, converter in converters.items():
            wav = encode_wav(utterance.speak(converter.convert(utterance.analysis)), RATE)
            for file in outputs:
                (folder / file).write_bytes(wav)
    return True
