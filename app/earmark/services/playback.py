"""The audio that listeners hear: one format, one loudness, no metadata."""

import math
from collections.abc import Sequence
from pathlib import Path

import sqlalchemy as sa

from earmark.dsp.loudness import render
from earmark.errors import NotFound
from earmark.formats.audio import encode_wav, read_audio
from earmark.services.context import Context
from earmark.services.records import Experiment, Playback, Stimulus, load_experiment
from earmark.storage.schema import stimuli

_LOUDNESS = -23.0
_HEADROOM_DB = 1.0
_LOWEST_RATE = 8_000


def plan_playback(clips: Sequence[Stimulus], *, match_loudness: bool) -> Playback:
    """If one clip would clip at -23 LUFS, all are played lower."""
    rate = max(_LOWEST_RATE, *(clip.rate for clip in clips))
    ceilings = [c.loudness - 20 * math.log10(c.peak) - _HEADROOM_DB for c in clips if c.loudness is not None]
    return Playback(
        rate=rate,
        channels=2 if any(clip.channels == 2 for clip in clips) else 1,
        loudness=min([_LOUDNESS, *ceilings]) if match_loudness else None,
        headroom_gain=1 / max(1, *(clip.peak for clip in clips)),
    )


def find_stimulus(connection: sa.Connection, experiment_id: str, system: str, utterance: str) -> Stimulus:
    c = stimuli.c
    query = sa.select(stimuli).where(
        c.experiment_id == experiment_id, c.system == system, c.utterance == utterance
    )
    if (row := connection.execute(query).first()) is None:
        raise NotFound(f"there is no stimulus {system}/{utterance}")
    return Stimulus(*row)


def playable_file(context: Context, experiment: Experiment, stimulus: Stimulus) -> Path:
    playback = experiment.playback
    assert playback is not None  # set with the first stimulus
    gain = playback.headroom_gain
    if playback.loudness is not None and stimulus.loudness is not None:
        gain = 10 ** ((playback.loudness - stimulus.loudness) / 20)

    def encode() -> bytes:
        audio = read_audio(context.audio.path(stimulus.audio))
        samples = render(
            audio.samples, audio.rate, to_rate=playback.rate, channels=playback.channels, gain=gain
        )
        return encode_wav(samples, playback.rate)

    return context.audio.rendered(stimulus.audio, f"{playback.rate}-{playback.channels}-{gain:.6g}", encode)


def stimulus_audio(context: Context, experiment_id: str, system: str, utterance: str) -> Path:
    """For the experimenter, by name."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        stimulus = find_stimulus(connection, experiment.id, system, utterance)
    return playable_file(context, experiment, stimulus)
