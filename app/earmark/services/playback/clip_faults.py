"""What is wrong with how an experiment's clips sound or were read, for the grid and for the report."""

from collections.abc import Iterator, Sequence
from statistics import median_high, median_low

import sqlalchemy as sa

from earmark.dsp.gains import FAINT_DB, MUCH_LOUDER_DB
from earmark.dsp.loudness import decibels
from earmark.methods.grouping import group_by
from earmark.report.wording import counted
from earmark.services.core.records import Experiment, Key, Playback, Setup, Stimulus
from earmark.services.playback import levels, queries

_Fault = tuple[Key, str, str]  # with its kind and its words

_AUDIBLE_DB = 1
_FAILURES = {"silent": "silent", "click": "a loud click", "faint": "faint, with no voice"}


def clip_faults(
    connection: sa.Connection, experiment: Experiment, clips: Sequence[Stimulus]
) -> dict[Key, dict[str, str]]:
    """For each clip, the words for each kind of fault that it has."""
    faults: dict[Key, dict[str, str]] = {clip.key: {} for clip in clips}
    if playback := experiment.playback:
        of_level = _off_level(clips, playback) if experiment.design.match_loudness else _standing_out(clips)
        not_whole = _not_whole(connection, experiment, clips)
        for key, kind, words in (*_failed(clips), *of_level, *_narrowed(clips, playback), *not_whole):
            faults[key][kind] = words
    return faults


def level_sentence(experiment: Experiment, clips: Sequence[Stimulus]) -> str | None:
    """None if there is no clip to go by."""
    if not experiment.playback or (level := levels.played_level(clips, experiment.playback)) is None:
        return None
    if experiment.design.match_loudness:
        return f"Clips are played at {level:.1f} LUFS (ITU-R BS.1770)."
    lowered = -decibels(median_high(clip.gain for clip in clips))
    how = f"their own levels, less {lowered:.1f} dB" if round(lowered, 1) else "their own levels"
    return (
        f"Loudness is not matched: clips are played at {how}. The median is {level:.1f} LUFS (ITU-R BS.1770)."
    )


def unlike_the_first(setup: Setup) -> Iterator[str]:
    """Where the first round's level and format put the latest round's systems at a disadvantage."""
    experiment, cure = setup.experiment, "To avoid that, copy the experiment and start again."
    if (playback := experiment.playback) is None:
        return
    level = levels.played_level(levels.first_played(setup), playback)
    failures = levels.ensemble_of(setup.played).failures
    sound = (clip for clip, failure in zip(setup.played, failures, strict=True) if not failure)
    by_system = group_by(sound, lambda clip: clip.system)
    for system in experiment.additions[-1].systems:
        clips = by_system.get(system, [])
        if any(_narrowed(clips, playback)):
            yield (
                f"{system} is played at the test's {playback.rate} Hz, so listeners do not hear what it has "
                f"above {playback.rate / 2000:g} kHz. {cure}"
            )
        played = (levels.played_loudness(clip, playback) for clip in clips)
        gaps = [level - own for own in played if level is not None and own is not None]
        if experiment.design.match_loudness and (low := [gap for gap in gaps if gap >= _AUDIBLE_DB]):
            yield (
                f"{system} has {counted(len(low), 'clip')} with peaks too high for the test's level, "
                f"played up to {max(low):.0f} dB lower. Listeners tend to rate a quieter clip lower. {cure}"
            )


def _narrowed(clips: Sequence[Stimulus], playback: Playback) -> Iterator[_Fault]:
    for clip in clips:
        if clip.rate > playback.rate:
            yield clip.key, "downsampled", f"played at {playback.rate} Hz"


def _failed(clips: Sequence[Stimulus]) -> Iterator[_Fault]:
    mostly_voiced = 2 * sum(bool(clip.melody) for clip in clips) >= len(clips)
    usual = median_high([clip.loudness for clip in clips if clip.loudness is not None] or [0])
    for clip, failure in zip(clips, levels.ensemble_of(clips).failures, strict=True):
        if failure:
            yield clip.key, failure, _FAILURES[failure]
        elif mostly_voiced and clip.measured and not clip.melody:
            yield clip.key, "voiceless", "no voice found"
        elif clip.loudness is not None and usual - clip.loudness > FAINT_DB:
            yield clip.key, "quiet", f"its file is {usual - clip.loudness:.0f} dB below most"


def _off_level(clips: Sequence[Stimulus], playback: Playback) -> Iterator[_Fault]:
    level = levels.played_level(clips, playback)
    for clip in clips:
        loudness = levels.played_loudness(clip, playback)
        if level is not None and loudness is not None and abs(loudness - level) >= _AUDIBLE_DB:
            side = "below" if loudness < level else "above"
            yield clip.key, "level", f"plays {abs(loudness - level):.0f} dB {side} the rest"


def _standing_out(clips: Sequence[Stimulus]) -> Iterator[_Fault]:
    """Where loudness is not matched."""
    usual_gain = median_high(clip.gain for clip in clips)
    played = {clip.key: clip.loudness + decibels(clip.gain) for clip in clips if clip.loudness is not None}
    usual = median_low(played.values() or [0])
    for clip in clips:
        if (lowered := decibels(usual_gain / clip.gain)) >= _AUDIBLE_DB:
            yield clip.key, "level", f"turned down by {lowered:.0f} dB"
        elif (above := played.get(clip.key, usual) - usual) > MUCH_LOUDER_DB:
            yield clip.key, "level", f"plays {above:.0f} dB above most"


def _not_whole(
    connection: sa.Connection, experiment: Experiment, clips: Sequence[Stimulus]
) -> Iterator[_Fault]:
    cut_until = {clip.key: clip.cut_until for clip in clips if clip.cut_until}
    ratings = queries.count_ratings_until(connection, experiment.id, cut_until)
    for clip in clips:
        if clip.cut_until:
            heard = f"cut to {clip.cut_seconds:.1f} s until {clip.cut_until:%Y-%m-%d %H:%M} UTC"
            yield clip.key, "cut", f"{heard}, in {counted(ratings[clip.key], 'rating')}"
        if clip.fault:
            yield clip.key, "damaged", clip.fault.removeprefix(f"{clip.filename}: ")
        if not clip.measured:
            yield clip.key, "unchecked", "not checked: its file could not be read when Earmark started"
