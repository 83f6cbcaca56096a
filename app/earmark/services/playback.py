"""The audio that listeners hear: one format, one loudness, no metadata."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from earmark.dsp.effects import Samples, apply_effect, check_effect, make_tones
from earmark.dsp.loudness import measure_levels, render
from earmark.errors import NotFound
from earmark.formats.audio import encode_wav, read_audio
from earmark.methods.trials import Clip
from earmark.services.context import Context
from earmark.services.live import LiveTest, live_test
from earmark.services.records import Playback, Stimulus, find_by_id
from earmark.storage.audio_store import AudioStore

_LOUDNESS = -23.0
_HEADROOM_DB = 1.0
_LOWEST_RATE = 8_000
_SMALL_BYTES = 2**21


@dataclass(frozen=True)
class Playable:
    store: AudioStore
    digest: str
    variant: str
    encode: Callable[[], bytes]
    content: bytes | None = None

    def preloaded(self) -> "Playable":
        """With its content, if that is small and has been made before."""
        path = self.store.rendition(self.digest, self.variant)
        with suppress(OSError):  # `file` makes it, or reports the cause
            if path.stat().st_size <= _SMALL_BYTES:
                return replace(self, content=path.read_bytes())
        return self

    def file(self) -> Path:
        """Slow the first time."""
        return self.store.rendered(self.digest, self.variant, self.encode)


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


def playable(context: Context, test: LiveTest, clip: Clip, utterance: str) -> Playable:
    if (playback := test.experiment.playback) is None:
        raise NotFound("the experiment has no audio yet")
    rate, effect = playback.rate, clip.effect
    if not clip.system and effect:
        return Playable(
            context.audio, "tones", f"{rate}-{effect}", lambda: encode_wav(make_tones(effect, rate), rate)
        )
    stimulus, gain = test.stimulus(clip.system, clip.utterance or utterance), playback.headroom_gain
    if playback.loudness is not None and stimulus.loudness is not None:
        gain = 10 ** ((playback.loudness - stimulus.loudness) / 20)

    def encode() -> bytes:
        audio = read_audio(context.audio.path(stimulus.audio))
        samples = render(audio.samples, audio.rate, to_rate=rate, channels=playback.channels, gain=gain)
        if effect:
            samples = _as_loud(apply_effect(effect, samples, rate), stimulus, gain, rate)
        return encode_wav(samples, rate)

    return Playable(context.audio, stimulus.audio, f"{rate}-{playback.channels}-{gain:.6g}{effect}", encode)


def stimulus_audio(
    context: Context, experiment_id: str, system: str, utterance: str, effect: str = ""
) -> Path:
    """For the experimenter, by name."""
    with context.db.read() as connection:
        test = live_test(connection, *find_by_id(connection, experiment_id))
    if effect and test.experiment.playback:
        check_effect(effect, test.experiment.playback.rate, of_a_clip=bool(system))
    return playable(context, test, Clip("", system, effect), utterance).file()


def _as_loud(changed: Samples, source: Stimulus, gain: float, rate: int) -> Samples:
    """As its source is played, if that does not clip."""
    levels = measure_levels(changed.astype(np.float32), rate)
    if levels.loudness is None or source.loudness is None:
        return changed
    matching: float = gain * 10 ** ((source.loudness - levels.loudness) / 20)
    return changed * min(matching, 1 / levels.peak)
