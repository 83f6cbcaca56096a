"""The audio that listeners hear: one format, one loudness, no metadata."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from earmark.dsp.effects import check_effect
from earmark.errors import NotFound
from earmark.formats.audio.flac import storable_rate
from earmark.formats.names import in_order
from earmark.methods.running.trials import Clip
from earmark.report.wording import counted, listing
from earmark.services.core.context import Context
from earmark.services.core.queries import find_by_id, load_setup
from earmark.services.core.records import Experiment
from earmark.services.listening import examples
from earmark.services.listening.live import LiveTest, live_test
from earmark.services.playback.clip_faults import clip_faults, level_sentence
from earmark.services.playback.rendering import render_clip, render_tones
from earmark.storage.files.audio_store import AudioStore

_SMALL_BYTES = 2**21
_MOST_NAMED = 6
# The kinds of fault that share a note, and what it says of them.
_NOTES = {
    ("silent", "click", "faint", "level"): "These clips failed, or are not at that level",
    ("downsampled",): "These clips were added later, and lose their highest frequencies at the test's rate",
    ("cut",): "Earmark 0.1.0 played only the start of these clips. Those ratings are still counted",
    ("damaged", "unchecked"): "Listeners may not hear these clips whole",
}


@dataclass(frozen=True)
class Playable:
    store: AudioStore
    digest: str
    variant: str
    render: Callable[[Path], None]
    content: bytes | None = None

    def preloaded(self) -> "Playable":
        """With its content, if that is small and has been made before."""
        with suppress(OSError):  # `file` makes it, or reports the cause
            if file := self.store.open_rendition(self.digest, self.variant):
                with file:
                    if os.fstat(file.fileno()).st_size <= _SMALL_BYTES:
                        return replace(self, content=file.read())
        return self

    def file(self) -> IO[bytes]:
        """Slow the first time. The caller closes it."""
        return self.store.rendition(self.digest, self.variant, self.render)


def playable(context: Context, test: LiveTest, clip: Clip, utterance: str) -> Playable:
    if (playback := test.experiment.playback) is None:
        raise NotFound("the experiment has no audio yet")
    playback = replace(playback, rate=storable_rate(playback.rate))
    store, rate, effect = context.audio, playback.rate, clip.effect
    if not clip.system and effect:
        variant = f"{rate}-{playback.tones_gain:.6g}-{effect}"
        return Playable(store, "tones", variant, partial(render_tones, effect, playback))
    stimulus = test.stimulus(clip.system, clip.utterance or utterance)

    def render(path: Path) -> None:
        render_clip(store.path(stimulus.audio), stimulus, effect, playback, path)

    # With the length in its name, a file made from a part of the clip is never taken for the whole.
    variant = f"{rate}-{playback.channels}-{stimulus.gain:.6g}-{stimulus.seconds:.6f}s{effect}"
    return Playable(store, stimulus.audio, variant, render)


def stimulus_audio(
    context: Context, experiment_id: str, system: str, utterance: str, effect: str = ""
) -> IO[bytes]:
    """For the experimenter, by name."""
    with context.db.read() as connection:
        test = live_test(connection, *find_by_id(connection, experiment_id))
    if effect and test.experiment.playback:
        check_effect(effect, test.experiment.playback.rate, of_a_clip=bool(system))
    return playable(context, test, Clip("", system, effect), utterance).file()


def playback_notes(connection: sa.Connection, experiment: Experiment) -> list[str]:
    """For the report: the level, and whatever listeners did not hear as they should have."""
    clips = load_setup(connection, experiment.id).played
    notes = [*filter(None, [level_sentence(experiment, clips)])]
    faults = clip_faults(connection, experiment, clips)
    for kinds, statement in _NOTES.items():
        named = {
            (system, f"{system}/{utterance} ({'; '.join(words)})")
            for (system, utterance), by_kind in faults.items()
            if (words := [by_kind[kind] for kind in kinds if kind in by_kind])
        }
        if named:
            systems, clips_named = map(in_order, zip(*named, strict=True))
            note = f"{statement}: {listing(clips_named, _MOST_NAMED)}."
            if len(named) > _MOST_NAMED:
                note += f" They are clips of {listing(systems)}; the experiment's grid marks them all."
            notes.append(note)
    if experiment.examples and len(sets := examples.heard(connection, experiment.id)) > 1:
        others = sets.total() - max(sets.values())
        notes.append(f"{counted(others, 'listener')} heard other examples in the introduction than the rest.")
    return notes
