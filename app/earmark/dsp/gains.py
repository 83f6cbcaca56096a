"""How loud each clip of a test is played. No single clip sets the level of the rest, or stands far above it.

A clip's crest is how far its peak lies above its loudness. Levels are in dB, as if played from one channel.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_high, median_low
from typing import Literal

from earmark.dsp.loudness import Levels, decibels, factor

LOUDNESS = -23.0  # LUFS
MUCH_LOUDER_DB = 12
_HIGHEST_PEAK_DB = -1
_LEAST_CLICK_CREST_DB = 26  # speech has 12 to 25
_CLICK_SECONDS = 0.3
FAINT_DB = 25  # under the usual clip
_MOST_OVERSHOOT_DB = 6  # over full scale; codecs overshoot less, so more means wrongly scaled floats
_PEAKY_SHARE, _LOUD_SHARE = 0.02, 0.1  # this share of the clips may exceed a limit without moving it

Failure = Literal["silent", "click", "faint"]


@dataclass(frozen=True)
class _Audible:
    """A sound that is not silent."""

    loudness: float
    loudest: float
    peak: float
    sounding_seconds: float
    voiced: bool

    @classmethod
    def of(cls, levels: Levels, voiced: bool) -> "_Audible | None":
        if levels.loudness is None or levels.loudest is None:
            return None
        return cls(levels.loudness, levels.loudest, decibels(levels.peak), levels.sounding_seconds, voiced)

    @property
    def crest(self) -> float:
        return self.peak - self.loudness


class Ensemble:
    """A test's clips, each judged against the usual one: the median of those that have a voice."""

    def __init__(self, clips: Sequence[Levels], *, voiced: Sequence[bool]) -> None:
        self._peaks = [decibels(clip.peak) for clip in clips]
        self._clips = [*map(_Audible.of, clips, voiced)]
        audible = [clip for clip in self._clips if clip]
        self._is_speech = any(clip.voiced for clip in audible)
        typical = [clip for clip in audible if clip.voiced] or audible
        self._usual_loudness = median_high([clip.loudness for clip in typical] or [LOUDNESS])
        self._usual_crest = median_low([clip.crest for clip in typical] or [0])
        self._usual_seconds = median_high([clip.sounding_seconds for clip in typical] or [0])
        self.failures = [self._failure(clip) for clip in self._clips]
        self._good = [clip for clip in audible if not self._failure(clip)]

    def common_level(self, wanted: float) -> float:
        """Lower than `wanted`, by whole dB, if more than a few clips would clip there."""
        crest = _highest_but_few((clip.crest for clip in self._good), _PEAKY_SHARE)
        return wanted - math.ceil(max(0, wanted + crest - _HIGHEST_PEAK_DB))

    def matched_gains(self, level: float) -> list[float]:
        """A failed clip gets no more gain, and no higher peak, than the usual one."""
        gains = []
        for clip, peak, failure in zip(self._clips, self._peaks, self.failures, strict=True):
            limits = [_HIGHEST_PEAK_DB - peak]
            if clip:
                limits += [level - clip.loudness, level + MUCH_LOUDER_DB - clip.loudest]
            if failure:
                limits += [level - self._usual_loudness, level + self._usual_crest - peak]
            gains.append(factor(min(limits)))
        return gains

    def unmatched_gains(self) -> list[float]:
        """1, except where clips would clip, or one is far above the rest."""
        peaks = [clip.peak for clip in self._good]
        usual_peak = median_low(peaks or [self._usual_loudness])
        in_scale = (peak for peak in peaks if peak <= max(0, usual_peak) + _MOST_OVERSHOOT_DB)
        common = -max(0, _highest_but_few(in_scale, _PEAKY_SHARE))
        loud = self._loud_end()
        gains = []
        for clip, peak, failure in zip(self._clips, self._peaks, self.failures, strict=True):
            limits = [common, -peak]
            if clip and clip.loudest > loud + MUCH_LOUDER_DB:
                limits.append(common + loud - clip.loudest)
            if failure:
                limits.append(common + usual_peak - peak)
            gains.append(factor(min(limits)))
        return gains

    def _loud_end(self) -> float:
        """The loudest moment, ignoring outliers. With only two clips, neither is an outlier."""
        voiced = [clip for clip in self._good if clip.voiced]
        moments = [clip.loudest for clip in voiced or self._good]
        return _highest_but_few(moments, _LOUD_SHARE) if len(moments) > 2 else max(moments, default=math.inf)

    def _failure(self, clip: _Audible | None) -> Failure | None:
        if clip is None:
            return "silent"
        if clip.crest > max(_LEAST_CLICK_CREST_DB, self._usual_crest + MUCH_LOUDER_DB):
            return "click"
        if clip.voiced:
            return None
        if clip.sounding_seconds < min(_CLICK_SECONDS, self._usual_seconds / 2):
            return "click"
        return "faint" if self._is_speech and clip.loudness < self._usual_loudness - FAINT_DB else None


def _highest_but_few(values: Iterable[float], share: float) -> float:
    """The highest once this share of them, and at least one, is left out."""
    ordered = sorted(values, reverse=True) or [-math.inf]
    return ordered[min(max(1, int(share * len(ordered))), len(ordered) - 1)]
