"""An experiment's playback format, and each clip's gain. Both are stored, so that ratings can fix them."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from statistics import median_high

import sqlalchemy as sa

from earmark.dsp.gains import LOUDNESS, Ensemble, Sound
from earmark.dsp.loudness import decibels, factor
from earmark.services.core.records import Experiment, Playback, Stimulus, load_stimuli, set_experiment
from earmark.storage.schema import stimuli

_LOWEST_RATE = 8_000


def set_levels(connection: sa.Connection, experiment: Experiment) -> None:
    """For an experiment without ratings."""
    if not (clips := load_stimuli(connection, experiment.id)):
        set_experiment(connection, experiment.id, playback=None)
        return
    playback, ensemble = _playback(clips), ensemble_of(clips)
    if experiment.design.match_loudness:
        gains = ensemble.matched_gains(ensemble.common_level(LOUDNESS - _channel_sum(playback)))
    else:
        gains = ensemble.unmatched_gains()
    level = played_level([replace(c, gain=gain) for c, gain in zip(clips, gains, strict=True)], playback)
    if level is not None and level < LOUDNESS:
        playback = replace(playback, tones_gain=factor(round(level - LOUDNESS)))
    _store(connection, experiment, playback, clips, gains)


def keep_levels(connection: sa.Connection, experiment: Experiment, before: Sequence[Stimulus]) -> None:
    """For an experiment with ratings, whose clips were as in `before` until they were measured again.

    Only a clip that has grown gets a new gain, for its whole length to be as loud as the others are.
    """
    clips = load_stimuli(connection, experiment.id)
    if not clips or experiment.playback is None:
        set_levels(connection, experiment)
        return
    playback = replace(_playback(clips), tones_gain=experiment.playback.tones_gain)
    ensemble, level = ensemble_of(clips), played_level(before, playback)
    if experiment.design.match_loudness and level is not None:
        anew = ensemble.matched_gains(level - _channel_sum(playback))
    else:
        anew = [min(clip.gain, gain) for clip, gain in zip(clips, ensemble.unmatched_gains(), strict=True)]
    were_cut = {clip.key for clip in before if clip.cut_until}
    gains = [
        gain if clip.cut_until and clip.key not in were_cut else min(clip.gain, 1 / (clip.peak or 1))
        for clip, gain in zip(clips, anew, strict=True)
    ]
    _store(connection, experiment, playback, clips, gains)


def ensemble_of(clips: Sequence[Stimulus]) -> Ensemble:
    return Ensemble([Sound(clip, voiced=bool(clip.melody)) for clip in clips])


def played_loudness(clip: Stimulus, playback: Playback) -> float | None:
    """In LUFS, as a meter reads the file that listeners get. None for silence."""
    return None if clip.loudness is None else clip.loudness + decibels(clip.gain) + _channel_sum(playback)


def played_level(clips: Sequence[Stimulus], playback: Playback) -> float | None:
    """The median loudness of the clips that have not failed."""
    failures = ensemble_of(clips).failures
    sound = (clip for clip, failure in zip(clips, failures, strict=True) if not failure)
    levels = [level for clip in sound if (level := played_loudness(clip, playback)) is not None]
    return median_high(levels) if levels else None


def _channel_sum(playback: Playback) -> float:
    """BS.1770 adds the channels' powers."""
    return 10 * math.log10(playback.channels)


def _playback(clips: Sequence[Stimulus]) -> Playback:
    rate = max(_LOWEST_RATE, *(clip.rate for clip in clips))
    return Playback(rate, channels=2 if any(clip.channels == 2 for clip in clips) else 1, tones_gain=1)


def _store(
    connection: sa.Connection,
    experiment: Experiment,
    playback: Playback,
    clips: Sequence[Stimulus],
    gains: Sequence[float],
) -> None:
    changed = [
        {"its_system": clip.system, "its_utterance": clip.utterance, "gain": gain}
        for clip, gain in zip(clips, gains, strict=True)
        if gain != clip.gain
    ]
    if changed:
        update = stimuli.update().where(
            stimuli.c.experiment_id == experiment.id,
            stimuli.c.system == sa.bindparam("its_system"),
            stimuli.c.utterance == sa.bindparam("its_utterance"),
        )
        connection.execute(update, changed)
    set_experiment(connection, experiment.id, playback=asdict(playback))
