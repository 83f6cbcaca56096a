"""An experiment with its audio, utterances and systems, as the other services hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from earmark.dsp.loudness import Levels
from earmark.formats.corpus.audio_map import AudioMap
from earmark.formats.corpus.records import System, Utterance
from earmark.methods import find_method
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.methods.running.design import Design
from earmark.methods.running.trials import Clip, Example, Grid
from earmark.services.core.score_settings import ScoreSettings

Key = tuple[str, str]  # system and utterance


@dataclass(frozen=True)
class Playback:
    """The format in which all of an experiment's clips are played, so that it gives no system away."""

    rate: int
    channels: int
    tones_gain: float  # the headphone check is turned down with the clips


@dataclass(frozen=True)
class Experiment:
    id: str
    code: str
    owner_id: int
    name: str
    method: Method[Any]
    state: str
    design: Design
    reference: str | None
    playback: Playback | None
    examples: list[Example] | None  # None until it opens
    scoring: ScoreSettings
    demo: bool
    created_at: datetime
    revision: int  # rises with every change
    imported_at: datetime | None = None
    audio_map: AudioMap | None = None  # from an experiment file that came without its audio

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "Experiment":
        method = find_method(row.method)
        parsed = {
            "method": method,
            "design": method.design.model_validate(row.design),
            "playback": Playback(**row.playback) if row.playback else None,
            "examples": None if row.examples is None else [*map(_example, row.examples)],
            "scoring": ScoreSettings.model_validate(row.scoring),
        }
        return cls(**{field.name: getattr(row, field.name) for field in fields(cls)} | parsed)

    @property
    def shows_texts(self) -> bool:
        return self.design.show_texts and not self.method.hides_text


@dataclass(frozen=True)
class Measures(Levels):
    """What follows from a clip's audio alone."""

    rate: int
    channels: int
    seconds: float
    melody: list[int]  # see dsp.pitch.melody; empty without a voice
    fault: str | None  # why only a part of it can be read


@dataclass(frozen=True)
class Stimulus(Measures):
    experiment_id: str
    system: str
    utterance: str
    filename: str
    audio: str
    measured: bool = True  # False if only 0.1.0 has measured it, which may have read just a part
    gain: float = 1
    cut_seconds: float | None = None  # listeners heard only this much of it,
    cut_until: datetime | None = None  # up to this time

    @property
    def key(self) -> Key:
        return self.system, self.utterance


class Prompt(Stimulus):
    """The clip whose voice the systems were asked to take for an utterance. Its `system` is PROMPT."""


@dataclass(frozen=True)
class Setup:
    """All that an experimenter has put into an experiment."""

    experiment: Experiment
    clips: Mapping[Key, Stimulus] = field(default_factory=dict)  # the prompts too
    utterances: Mapping[str, Utterance] = field(default_factory=dict)  # those of which something is known
    systems: Mapping[str, System] = field(default_factory=dict)  # likewise

    @cached_property
    def stimuli(self) -> list[Stimulus]:
        return [clip for clip in self.clips.values() if not isinstance(clip, Prompt)]

    @cached_property
    def spoken(self) -> set[str]:
        """The utterances that have a stimulus."""
        return {clip.utterance for clip in self.stimuli}

    @cached_property
    def prompts(self) -> dict[str, Stimulus]:
        """By utterance."""
        return {clip.utterance: clip for clip in self.clips.values() if isinstance(clip, Prompt)}

    @cached_property
    def played_prompts(self) -> list[Stimulus]:
        if not self.experiment.method.plays_prompts:
            return []
        return [clip for utterance, clip in self.prompts.items() if utterance in self.spoken]

    @cached_property
    def played(self) -> list[Stimulus]:
        """The clips that listeners can hear. They share one format and level."""
        return self.stimuli + self.played_prompts

    @cached_property
    def grid(self) -> Grid:
        by_system, reference = group_by(self.stimuli, lambda clip: clip.system), self.experiment.reference
        return Grid(
            {system: frozenset(clip.utterance for clip in clips) for system, clips in by_system.items()},
            reference,
            min((clip.rate for clip in by_system.get(reference or "", ())), default=0),
            texts=known(self.utterances, "text"),
            speakers=known(self.utterances, "speaker"),
            prompted=frozenset(clip.utterance for clip in self.played_prompts),
        )


def known(records: Mapping[str, Utterance | System], attribute: str) -> dict[str, Any]:
    """One attribute by name, for the records that have it."""
    values = {name: getattr(record, attribute) for name, record in records.items()}
    return {name: value for name, value in values.items() if value is not None}


def all_settings(design: Design, texts: Mapping[str, str], systems: Mapping[str, System]) -> dict[str, Any]:
    """As users read and write them. Three settings are stored with the utterances and systems."""
    return design.model_dump() | {
        "groups": known(systems, "group"),
        "steps": known(systems, "step"),
        "texts": texts,
    }


def pack_clips(clips: Sequence[Clip]) -> list[dict[str, Any]]:
    """Defaults are left out: there is one list for every trial of every listener."""
    return [{"system": "", **{name: value for name, value in vars(clip).items() if value}} for clip in clips]


def unpack_clips(packed: Sequence[dict[str, Any]]) -> list[Clip]:
    return [Clip(**clip) for clip in packed]


def _example(cells: dict[str, Any]) -> Example:
    return Example(cells["utterance"], unpack_clips(cells["clips"]), cells["rating"])
