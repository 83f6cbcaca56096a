"""One question's ratings, and the listeners who count."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from earmark.formats.metadata import Metadata
from earmark.formats.names import default_reference, in_order
from earmark.methods.analysing.findings import Procedure, Rating, Screened
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.stats.looks import look_reached

MAX_SYSTEMS = 500  # every pair of them is tested
_MID_ANCHOR = "anchor70"


@dataclass(frozen=True)
class ListenerSummary:
    listener: str
    included: bool
    reason: str | None
    n: int
    finished: bool
    simulated: bool


@dataclass(frozen=True)
class Intake:
    """What a report is built from. The service fills it from its database, and `analyze` from files."""

    method: Method[Any]
    procedure: Procedure
    ratings: Sequence[Rating]  # excluded listeners' too
    metadata: Metadata = field(default_factory=Metadata)
    name: str = ""  # that the user gave its files, as in MOS=ratings.csv
    of_means: bool = False  # there are no listeners, and each rating is a mean
    names_utterances: bool = True
    notes: Sequence[str] = ()
    unfinished: Collection[str] = ()  # listeners
    simulated: Collection[str] = ()
    screening: bool = True
    # Quality control during the test. The method's screening comes on top of it.
    quality_rule: str | None = None
    has_attention_checks: bool = False
    faults: Mapping[str, str] = field(default_factory=dict)  # by listener
    n_stopped: int = 0  # listeners who were stopped before their first rating

    @classmethod
    def of(cls, method: Method[Any], procedure: Procedure, ratings: Iterable[Rating], **facts: Any) -> Self:
        """Sorts the ratings, so that their order changes no figure, and completes `procedure` from them."""
        ratings = sorted(ratings, key=lambda r: (r.listener, r.systems, r.utterance, r.value))
        systems = {system for rating in ratings for system in rating.systems}
        reference = procedure.reference or default_reference(systems)
        anchor = procedure.anchor or (
            _MID_ANCHOR if method.compares_means and _MID_ANCHOR in systems else None
        )
        latest = max((rating.round for rating in ratings), default=1)
        procedure = replace(
            procedure,
            reference=reference,
            anchor=anchor,
            reference_is_rated=reference in systems,
            round=latest,
        )
        intake = cls(method, procedure, ratings, **facts)
        if not (procedure.looks and procedure.budget):
            return intake
        return replace(
            intake, procedure=replace(procedure, look=look_reached(intake.spent, procedure.budget))
        )

    @property
    def spent(self) -> int:
        """What counts for the budget: the latest round's ratings from listeners who finished and passed."""
        unpaid = {*self.unfinished, *self.faults}
        return sum(r.round == self.procedure.round and r.listener not in unpaid for r in self.ratings)

    @cached_property
    def listeners(self) -> list[ListenerSummary]:
        rated = group_by([] if self.of_means else self.ratings, lambda rating: rating.listener)
        verdicts = dict.fromkeys(rated, Screened())
        if self.screening:
            verdicts = self.method.screen(rated, self.procedure)
            for name in rated.keys() & self.faults:
                reasons = filter(None, [self.faults[name], verdicts[name].reason])
                verdicts[name] = Screened(False, "; ".join(reasons))
        return [
            ListenerSummary(
                name,
                **vars(verdicts[name]),
                n=len(rated[name]),
                finished=name not in self.unfinished,
                simulated=name in self.simulated,
            )
            for name in in_order(rated)
        ]

    @cached_property
    def stimuli(self) -> set[tuple[str, str]]:
        """The system and utterance of everything that was rated."""
        return {(system, rating.utterance) for rating in self.ratings for system in rating.systems}

    @property
    def question(self) -> str | None:
        """Its name in the report."""
        return self.name or self.procedure.question

    @property
    def rule(self) -> str | None:
        """Completes "Listeners were kept who ..."."""
        attention = "passed every attention check" if self.has_attention_checks else None
        rules = [self.quality_rule, self.method.screening_rule(self.procedure), attention]
        return " and ".join(filter(None, rules)) or None

    def kept(self) -> list[Rating]:
        excluded = {listener.listener for listener in self.listeners if not listener.included}
        return [rating for rating in self.ratings if rating.listener not in excluded]

    def with_reference(self, system: str) -> Self:
        return replace(self, procedure=replace(self.procedure, reference=system, reference_is_rated=True))
