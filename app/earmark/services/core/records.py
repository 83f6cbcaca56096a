"""An experiment with its audio, utterances and systems, as the other services hold them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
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
from earmark.report.ingest.rounds import IN_ROUND
from earmark.services.core.score_settings import ScoreSettings

Key = tuple[str, str]  # system and utterance


@dataclass(frozen=True)
class Playback:
    """The format in which all of an experiment's clips are played, so that it gives no system away."""

    rate: int
    channels: int
    tones_gain: float  # the headphone check is turned down with the clips


@dataclass(frozen=True)
class Addition:
    """What a round after the first brings."""

    systems: tuple[str, ...]
    anchors: tuple[str, ...]  # old systems that are rated again beside them, in tests on a scale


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
    round: int = 1  # rises when systems are added to a test that has ratings
    additions: tuple[Addition, ...] = ()  # one for each round after the first
    imported_at: datetime | None = None
    audio_map: AudioMap | None = None  # from an experiment file that came without its audio
    study_id: str | None = None  # of the experiment of which this is a part
    parts: tuple["Experiment", ...] = ()  # the further tests on its audio, which make it a study

    @classmethod
    def with_parts(cls, rows: Iterable[sa.Row[Any]]) -> list["Experiment"]:
        """In the order of the rows. A part whose study is among them is only in that study's `parts`."""
        by_id = {row.id: row for row in rows}
        parts = group_by(sorted(by_id.values(), key=lambda row: row.position), lambda row: row.study_id)
        return [cls.of(row, parts.get(row.id, ())) for row in by_id.values() if row.study_id not in by_id]

    @classmethod
    def of(cls, row: sa.Row[Any], parts: Iterable[sa.Row[Any]] = ()) -> "Experiment":
        method = find_method(row.method)
        parsed = {
            "method": method,
            "design": method.design.model_validate(row.design),
            "playback": Playback(**row.playback) if row.playback else None,
            "examples": None if row.examples is None else [*map(_example, row.examples)],
            "scoring": ScoreSettings.model_validate(row.scoring),
            "additions": tuple(Addition((*one["systems"],), (*one["anchors"],)) for one in row.additions),
            "parts": tuple(map(cls.of, parts)),
        }
        return cls(**{f.name: getattr(row, f.name) for f in fields(cls) if f.name not in parsed} | parsed)

    @property
    def tests(self) -> tuple["Experiment", ...]:
        """Its own test, and then its parts."""
        return self, *self.parts

    @property
    def home_id(self) -> str:
        """Of the experiment that holds its audio, and knows its listeners."""
        return self.study_id or self.id

    @property
    def test_name(self) -> str:
        """What its test is called within a study."""
        return self.name if self.study_id else self.method.short_name(self.design)

    @property
    def ratings_file(self) -> str:
        """The name under which its ratings are downloaded."""
        return f"{self.test_name}.csv" if self.parts or self.study_id else "ratings.csv"

    def measures(self, questions: Sequence[str]) -> list[str]:
        """The names of these questions in a study's report. `analyze NAME=FILE` names them alike."""
        named = [name.partition(IN_ROUND) for name in questions]
        several = len({name for name, _, _ in named}) > 1
        return [
            (f"{self.test_name} {name}" if several else self.test_name) + "".join(of_round)
            for name, *of_round in named
        ]

    @property
    def needs_anchors(self) -> bool:
        """Whether one of its tests has ratings on a scale, which do not carry over to a new round."""
        return any(test.method.compares_means for test in self.tests)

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
    study: Experiment | None = None  # if the experiment is a part

    @cached_property
    def parts(self) -> list["Setup"]:
        return [replace(self, experiment=part, study=self.experiment) for part in self.experiment.parts]

    @property
    def tests(self) -> list["Setup"]:
        return [self, *self.parts]

    def systems_until(self, last_round: int) -> list[str]:
        later = {name for one in self.experiment.additions[last_round - 1 :] for name in one.systems}
        return [name for name in self.grid.systems if name not in later]

    def only(self, systems: Collection[str]) -> "Setup":
        """As if it had no other systems, nor their utterances."""
        kept = {*systems}
        spoken = {clip.utterance for clip in self.stimuli if clip.system in kept}
        clips = (c for c in self.clips.values() if c.system in kept or isinstance(c, Prompt))
        return replace(
            self,
            clips={clip.key: clip for clip in clips if clip.utterance in spoken},
            utterances={name: known for name, known in self.utterances.items() if name in spoken},
        )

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
        """A study's are those of its parts too, so that one level holds from its start to its end."""
        if not any(test.method.plays_prompts for test in self.experiment.tests):
            return []
        return [clip for utterance, clip in self.prompts.items() if utterance in self.spoken]

    @cached_property
    def played(self) -> list[Stimulus]:
        """The clips that listeners can hear. They share one format and level."""
        return self.stimuli + self.played_prompts

    @cached_property
    def grid(self) -> Grid:
        by_system, reference = group_by(self.stimuli, lambda clip: clip.system), self.experiment.reference
        prompts = self.played_prompts if self.experiment.method.plays_prompts else []
        tests = (self.study or self.experiment).tests
        return Grid(
            {system: frozenset(clip.utterance for clip in clips) for system, clips in by_system.items()},
            reference,
            min((clip.rate for clip in by_system.get(reference or "", ())), default=0),
            texts=known(self.utterances, "text"),
            speakers=known(self.utterances, "speaker"),
            prompted=frozenset(clip.utterance for clip in prompts),
            in_checks=frozenset(key for test in tests for key in test.design.check_stimuli),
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
