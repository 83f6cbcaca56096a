"""An experiment's playback format, and each clip's gain. Both are stored, so that ratings can fix them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high

from earmark.dsp.gains import LOUDNESS, Ensemble
from earmark.dsp.loudness import decibels, factor
from earmark.errors import Conflict
from earmark.services.core.records import Playback, Setup, Stimulus

_LOWEST_RATE = 8_000


def with_new_levels(setup: Setup) -> Setup:
    """For an experiment without ratings."""
    if not (clips := setup.played):
        return _with_levels(setup, None, [])
    playback, ensemble = _playback(clips), ensemble_of(clips)
    if setup.experiment.design.match_loudness:
        gains = ensemble.matched_gains(ensemble.common_level(LOUDNESS - _channel_sum(playback)))
    else:
        gains = ensemble.unmatched_gains()
    clips = _with_gains(clips, gains)
    level = played_level(clips, playback)
    if level is not None and level < LOUDNESS:
        playback = replace(playback, tones_gain=factor(round(level - LOUDNESS)))
    return _with_levels(setup, playback, clips)


def with_kept_levels(setup: Setup, before: Sequence[Stimulus]) -> Setup:
    """For an experiment with ratings, whose clips were as in `before` until they were measured again.

    Only a clip that has grown gets a new gain, for its whole length to be as loud as the others are.
    """
    experiment, clips = setup.experiment, setup.played
    if not clips or experiment.playback is None:
        return with_new_levels(setup)
    playback = replace(_playback(first_played(setup)), tones_gain=experiment.playback.tones_gain)
    ensemble, level = ensemble_of(clips), played_level(before, playback)
    if experiment.design.match_loudness and level is not None:
        new_gains = ensemble.matched_gains(level - _channel_sum(playback))
    else:
        new_gains = [min(c.gain, gain) for c, gain in zip(clips, ensemble.unmatched_gains(), strict=True)]
    were_cut = {clip.key for clip in before if clip.cut_until}
    gains = [
        gain if clip.cut_until and clip.key not in were_cut else min(clip.gain, 1 / (clip.peak or 1))
        for clip, gain in zip(clips, new_gains, strict=True)
    ]
    return _with_levels(setup, playback, _with_gains(clips, gains))


def with_matching_levels(setup: Setup) -> Setup:
    """The clips that the latest round added get the level of the first round's. All others keep theirs."""
    experiment, clips, first = setup.experiment, setup.played, first_played(setup)
    if (playback := experiment.playback) is None:
        return with_new_levels(setup)
    old = setup.only(setup.systems_until(experiment.round - 1)).clips
    if playback.channels == 1 and (stereo := next((clip for clip in clips if clip.channels == 2), None)):
        raise Conflict(
            f"{stereo.filename}: it is stereo, and this test's listeners have heard mono; convert it to mono"
        )
    ensemble, level = ensemble_of(clips), played_level(first, playback)
    if experiment.design.match_loudness and level is not None:
        gains = ensemble.matched_gains(level - _channel_sum(playback))
    else:
        # No clip gets more than the common gain, so the highest is that.
        gains = ensemble.unmatched_gains()
        to_common = max(clip.gain for clip in first) / max(gains)
        gains = [min(gain * to_common, 1 / (c.peak or 1)) for c, gain in zip(clips, gains, strict=True)]
    return _with_levels(setup, playback, [clip for clip in _with_gains(clips, gains) if clip.key not in old])


def first_played(setup: Setup) -> list[Stimulus]:
    """The first round's clips, which set the format and the level for good."""
    return setup.only(setup.systems_until(1)).played


def ensemble_of(clips: Sequence[Stimulus]) -> Ensemble:
    return Ensemble(clips, voiced=[bool(clip.melody) for clip in clips])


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


def _with_gains(clips: Sequence[Stimulus], gains: Sequence[float]) -> list[Stimulus]:
    return [c if c.gain == gain else replace(c, gain=gain) for c, gain in zip(clips, gains, strict=True)]


def _with_levels(setup: Setup, playback: Playback | None, clips: Sequence[Stimulus]) -> Setup:
    return replace(
        setup,
        experiment=replace(setup.experiment, playback=playback),
        clips={**setup.clips, **{clip.key: clip for clip in clips}},
    )
