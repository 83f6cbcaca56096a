"""What listeners' calls need of an experiment, loaded once for each of its revisions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Generic, TypeVar

import sqlalchemy as sa

from earmark.dsp.effects import TONES_SECONDS
from earmark.errors import Closed, Conflict, NotFound
from earmark.methods.running.attention import HEADPHONES
from earmark.methods.running.pool import Pool
from earmark.methods.running.scales import Asked, survey_question
from earmark.methods.running.steps import plan_test
from earmark.methods.running.trials import Clip, Example, Grid, Item, Kind, Step
from earmark.services.core.queries import load_experiment, load_setup, load_texts
from earmark.services.core.records import Experiment, Setup, Stimulus
from earmark.services.listening import examples
from earmark.services.playback import levels

CLOSED, NOT_OPEN = "this listening test is closed", "this listening test is not open yet"
UNKNOWN_LISTENER = "this listener is unknown; open the test's link to start"
SWITCHED_SHARE = 0.5  # of a clip that must have sounded, where switching lets parts of it pass unheard

T = TypeVar("T")


@dataclass(frozen=True)
class LiveRules:
    """All that pages and answers need. It holds no clips, so it is quick to load."""

    experiment: Experiment
    texts: Mapping[str, str]  # by utterance; not loaded unless one of its tests shows them

    @classmethod
    def load(cls, connection: sa.Connection, experiment_id: str) -> "LiveRules":
        experiment = load_experiment(connection, experiment_id)
        shown = any(test.shows_texts for test in experiment.tests)
        return cls(experiment, load_texts(connection, experiment.home_id) if shown else {})

    @cached_property
    def parts(self) -> list["LiveRules"]:
        return [LiveRules(part, self.texts) for part in self.experiment.parts]

    @property
    def tests(self) -> list["LiveRules"]:
        return [self, *self.parts]

    def shown_text(self, utterance: str) -> str | None:
        return self.texts.get(utterance) if self.experiment.shows_texts else None

    def asked(self, kind: str, position: int, part: int) -> Asked:
        if kind in self._surveys:
            return self._surveys[kind][position - 1]
        return HEADPHONES if kind == Kind.HEADPHONES else self._questions[part]

    @cached_property
    def _questions(self) -> list[Asked]:
        return self.experiment.method.asked(self.experiment.design)

    @cached_property
    def _surveys(self) -> dict[str, list[Asked]]:
        design = self.experiment.design
        return {
            Kind.BEFORE: [*map(survey_question, design.before)],
            Kind.AFTER: [*map(survey_question, design.after)],
        }


@dataclass(frozen=True)
class LiveTest(LiveRules):
    """Also what drawing trials and playing clips need."""

    setup: Setup

    @classmethod
    def load(cls, connection: sa.Connection, experiment_id: str) -> "LiveTest":
        return cls.of(load_setup(connection, experiment_id))

    @classmethod
    def of(cls, setup: Setup) -> "LiveTest":
        return cls(setup.experiment, setup.grid.texts, setup)

    @property
    def grid(self) -> Grid:
        return self.setup.grid

    @cached_property
    def stimuli(self) -> Mapping[tuple[str, str], Stimulus]:
        """With the prompts, if the test plays them."""
        return {clip.key: clip for clip in self.setup.played}

    def plan(self, pool: Pool, rng: Random) -> list[Step]:
        experiment = self.experiment
        return plan_test(
            experiment.method,
            experiment.design,
            self.grid,
            pool,
            volume=self._volume,
            examples=self._examples,
            rng=rng,
        )

    def stimulus(self, system: str, utterance: str) -> Stimulus:
        if (found := self.stimuli.get((system, utterance))) is None:
            raise NotFound(f"there is no stimulus {system}/{utterance}")
        return found

    def audio_seconds(self, clips: Sequence[Clip], utterance: str) -> float:
        """The least time in which a trial can be heard."""
        seconds = sum(
            self.stimulus(clip.system, clip.utterance or utterance).seconds if clip.system else TONES_SECONDS
            for clip in clips
            if not clip.shared
        )
        return seconds * (SWITCHED_SHARE if self.experiment.method.layout == "switched" else 1)

    @cached_property
    def _examples(self) -> list[Example]:
        """A draft, which has none yet, is previewed with those that it would get."""
        settled = self.experiment.examples
        return examples.choose(self.setup) if settled is None else settled

    @cached_property
    def _volume(self) -> Item:
        """The clip by which listeners set their volume: a good one of about four seconds."""
        reference, checks = self.experiment.reference, self.grid.in_checks
        clips = self.setup.stimuli
        failed = {
            c.key for c, failure in zip(clips, levels.ensemble_of(clips).failures, strict=True) if failure
        }

        def unfitness(c: Stimulus) -> tuple[object, ...]:
            return c.key in failed, c.key in checks, c.system != reference, abs(c.seconds - 4), c.audio

        clip = min(clips, key=unfitness)
        return Item((clip.system,), clip.utterance)


class ByRevision(Generic[T]):
    """A cache that loads again when an experiment's revision has changed.

    Do not use it in a transaction that changes the experiment: a rollback would leave the change cached.
    """

    def __init__(self, load: Callable[[sa.Connection, str, int], T], *, most: int) -> None:
        self._load, self._most = load, most
        self._kept: dict[tuple[sa.URL, str], tuple[int, T]] = {}

    def __call__(self, connection: sa.Connection, experiment_id: str, revision: int) -> T:
        key = (connection.engine.url, experiment_id)
        if (kept := self._kept.get(key)) is None or kept[0] != revision:
            if len(self._kept) >= self._most:
                self._kept.clear()
            kept = self._kept[key] = (revision, self._load(connection, experiment_id, revision))
        return kept[1]


live_rules = ByRevision(lambda connection, id, _: LiveRules.load(connection, id), most=64)
live_test = ByRevision(lambda connection, id, _: LiveTest.load(connection, id), most=64)


def require_open(experiment: Experiment) -> None:
    if experiment.state == "closed":
        raise Closed(CLOSED)
    if experiment.state != "open":
        raise Conflict(NOT_OPEN)
