"""`earmark resynth`: from recordings and models' contours to the stimuli of an intonation test."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from earmark.dsp.arrays import Floats
from earmark.errors import BadInput, undefined_as_bad_input
from earmark.formats.audio.decoding import encode_wav
from earmark.formats.corpus.files import strip_advice, utterance_name
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.formats.names import clean_name, in_order
from earmark.formats.tracks.contours import CONTOUR_SUFFIXES, read_contour
from earmark.metrics.options import Options
from earmark.offline.isolation import Progress, no_progress
from earmark.offline.staging import staged
from earmark.offline.vocoding import named_files, recording_to_vocode, vocode_each
from earmark.voice.resynthesis import Vocoded, unclipped_gain

_MOST_STEPS = 50

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class _Stimulus:
    path: Path  # within the output folder
    contour: Path | None  # None: the recording's F0
    share: float


def resynth(
    audio: Path,
    contours: Sequence[Path],
    *,
    out: Path,
    steps: int = 1,
    strip: Sequence[str] = (),
    jobs: int | None = None,
    progress: Progress = no_progress,
    **settings: float,
) -> list[Path]:
    """Writes all the stimuli or none, never overwriting a file. Returns their paths."""
    options = Options(**settings)  # type: ignore[arg-type]
    if not 1 <= steps <= _MOST_STEPS:
        raise BadInput(f"steps must be 1-{_MOST_STEPS}")
    plan = _plan(audio, contours, steps, strip)
    if out.suffix.lower() in AUDIO_SUFFIXES:
        if out.suffix.lower() != ".wav" or sum(map(len, plan.values())) > 2:
            raise BadInput(f"{out}: --out is a folder, or a .wav file if there is only one stimulus to write")
        plan = {path: [_Stimulus(Path(out.name), stimuli[-1].contour, 1)] for path, stimuli in plan.items()}
        out = out.parent
    paths = [stimulus.path for stimuli in plan.values() for stimulus in stimuli]
    with staged(out, paths) as staging:
        work = partial(_write_stimuli, plan=plan, folder=staging, options=options)
        vocode_each(work, list(plan), jobs=jobs, progress=progress)
    return sorted(out / path for path in paths)


def _plan(
    audio: Path, contours: Sequence[Path], steps: int, strip: Sequence[str]
) -> dict[Path, list[_Stimulus]]:
    """Each recording's stimuli, the reference first."""
    recordings = named_files(audio, AUDIO_SUFFIXES, strip, ranked=False)
    plan: dict[str, list[_Stimulus]] = {}
    models = {"reference"}
    for source in contours:
        found = named_files(source, CONTOUR_SUFFIXES, strip, ranked=True)
        if not (audio.is_dir() or source.is_dir()):
            found = dict.fromkeys(recordings, source)
        model = clean_name(source.resolve().name) if source.is_dir() else utterance_name(source)
        model = "model" if model in recordings else model
        if model.casefold() in models:
            raise BadInput(f"{source}: there is a system called {model} already; rename it")
        models.add(model.casefold())
        if not (paired := in_order(found.keys() & recordings.keys())):
            advice = strip_advice(found.keys(), recordings.keys())
            raise BadInput(f"{source}: no contour is named after a recording{advice and f'; try {advice}'}")
        if unpaired := in_order(found.keys() ^ recordings.keys()):
            log.warning("%s: left out, lacking a contour or a recording: %s", source, ", ".join(unpaired))
        for utterance in paired:
            stimuli = plan.setdefault(utterance, [_Stimulus(Path("reference", f"{utterance}.wav"), None, 0)])
            for step in range(1, steps + 1):
                system = model if steps == 1 else f"{model}_step{step}"
                stimuli.append(_Stimulus(Path(system, f"{utterance}.wav"), found[utterance], step / steps))
    return {recordings[utterance]: stimuli for utterance, stimuli in plan.items()}


def _write_stimuli(
    recording: Path, *, plan: dict[Path, list[_Stimulus]], folder: Path, options: Options
) -> bool:
    stimuli = plan[recording]
    with recording_to_vocode(recording, passes=len(stimuli)) as audio:
        voice = Vocoded(audio.mono(), audio.rate, floor_hz=options.f0_floor, ceiling_hz=options.f0_ceiling)
        targets = {path: _target(voice, path, options) for path in {s.contour for s in stimuli}}
        clips = [voice.speak(voice.towards(targets[s.contour], s.share)).astype(np.float32) for s in stimuli]
    gain = min(map(unclipped_gain, clips))  # one for all, so that level does not tell them apart
    for stimulus, clip in zip(stimuli, clips, strict=True):
        (folder / stimulus.path).parent.mkdir(exist_ok=True)
        (folder / stimulus.path).write_bytes(encode_wav(clip * gain, voice.rate))
    return True


def _target(voice: Vocoded, path: Path | None, options: Options) -> Floats:
    if path is None:
        return voice.original_f0
    track = read_contour(path)
    times = track.times_within(voice.times[-1], frame_ms=options.frame_ms, name=str(path))
    with undefined_as_bad_input(path):
        return voice.adopt(times, track.f0)
