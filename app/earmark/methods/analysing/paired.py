"""Trials, reading and analysis for methods that set two systems against each other."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb
from random import Random
from statistics import fmean
from typing import Any, ClassVar, TypeVar

from earmark.errors import BadInput, Conflict, Unclear, Undefined, Way
from earmark.formats.names import in_order
from earmark.formats.tables.table import Row, Table, parse_number
from earmark.methods.analysing.analysis import two_way
from earmark.methods.analysing.figures import post_hoc
from earmark.methods.analysing.findings import (
    Findings,
    JointModel,
    Judged,
    Preference,
    Procedure,
    Rating,
    SideBias,
    SystemSummary,
    Terms,
    compare,
    within,
)
from earmark.methods.analysing.standings import AT_ZERO, Standings, columns_of, stand_together
from earmark.methods.base import Impression, Method
from earmark.methods.grouping import group_by
from earmark.methods.running.design import Design, setting
from earmark.methods.running.trials import Answer, Choice, Clip, Expected, Gold, Grid, Item, Trial
from earmark.stats.components import Spread
from earmark.stats.friedman import Friedman, friedman
from earmark.stats.pairwise.choosing import Goal
from earmark.stats.pairwise.worths import Worth, bradley_terry
from earmark.stats.significance import binomial_p
from earmark.stats.twoway import Estimate, TwoWay

_MOST_PAIRS = 100_000  # every new listener draws from them all
_UNEVEN = "the pairs were not rated equally often, so the systems met different rivals"
VOTES = {"a": 1, "b": -1, "equal": 0}


class PairedDesign(Design):
    include_reference: bool = setting(False, "Let the reference be A or B too.")
    goal: Goal = setting(
        "balanced", "Rate all pairs equally, or choose them to find the best system or the ranking sooner."
    )

    def analysis_options(self) -> dict[str, Any]:
        return super().analysis_options() | ({} if self.goal == "balanced" else {"goal": self.goal})

    def compared(self, grid: Grid) -> list[str]:
        return grid.systems if self.include_reference or len(grid.others) < 2 else grid.others


P = TypeVar("P", bound=PairedDesign)


class PairedMethod(Method[P]):
    scale = (-1, 1)
    measure: ClassVar[str] = "Net preference"
    terms = Terms(
        beats="is preferred to",
        figure="Net preference is a system's wins minus its losses, on average over all its rivals.",
        difference="A − B is the share who chose A minus the share who chose B.",
        scoring="Answers were scored +1, 0 (equal) and −1.",
    )
    graded = False
    compares_means = False
    typical_spread = Spread(listener=0.25, sentence=0.3, noise=0.85)
    typical_difference = 0.3
    rating_columns = ("system_a", "system_b", "utterance")
    usual_choices: ClassVar[Sequence[Choice]] = (Choice("a", "A"), Choice("b", "B"), Choice("equal", "Equal"))

    def items(self, grid: Grid, design: P) -> list[Item]:
        systems = design.compared(grid)
        voices = Counter(utterance for system in systems for utterance in grid.utterances[system])
        if (count := sum(comb(n, 2) for n in voices.values())) > _MOST_PAIRS:
            raise Conflict(f"these clips make {count:,} pairs, past the limit of {_MOST_PAIRS:,}")
        return [
            Item(pair, utterance) for pair in combinations(systems, 2) for utterance in grid.shared(*pair)
        ]

    def clips(self, item: Item, side: int, grid: Grid, design: P, rng: Random) -> list[Clip]:
        first, second = item.systems[::side]
        return [Clip("A", first), Clip("B", second)]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: P, rng: Random) -> Gold:
        first, second = rng.sample([clean, ruined], 2)
        clips = [replace(first, label="A"), replace(second, label="B")]
        return Gold(clips, Expected("a" if first is clean else "b"))

    def favoured_side(self, answer: Answer) -> int:
        return VOTES[str(answer)]

    def record(self, trial: Trial, answer: Answer, design: P) -> dict[str, object]:
        first, second = trial.item.systems[:: trial.side]
        return {"system_a": first, "system_b": second, "utterance": trial.item.utterance, "rating": answer}

    def simulate(self, trial: Trial, design: P, impression: Impression, rng: Random) -> Answer:
        lead = impression(trial.clips[0].system) - impression(trial.clips[1].system)
        return "equal" if abs(lead) < 0.08 else "a" if lead > 0 else "b"

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        table.require("system_a", "system_b")
        if asked:
            raise BadInput(f"{table.source}: answers of a, b and equal have no scale; leave out --scale")
        return self.scale

    def check(self, table: Table, procedure: Procedure) -> None:
        for row in table.rows if procedure.anchor else ():
            pair = (row.text("system_a"), row.text("system_b"))
            if procedure.anchor not in pair and row.is_missing("expected_rating"):
                raise row.error(f"the anchor {procedure.anchor!r} is not in this pair; leave out --anchor")

    def lead_of_first(self, row: Row, procedure: Procedure) -> float:
        if (answer := row.text("rating").lower()) not in VOTES:
            cause = row.error(
                f"the rating {row.text('rating')!r} is not a, b, equal or one of the two systems"
            )
            graded = Way({"method": "cmos"}, "the numbers are grades, and no codes for a side")
            raise Unclear(str(cause), [] if parse_number(answer) is None else [graded])
        return VOTES[answer]

    def mean_lead(self, model: TwoWay, condition: tuple[str, ...], procedure: Procedure) -> Estimate:
        return within(model.mean(condition, signed=True), -1, 1)

    def read(self, row: Row, procedure: Procedure) -> Rating:
        lead, systems = self.lead_of_first(row, procedure), (row.name("system_a"), row.name("system_b"))
        if systems[0] == systems[1]:
            raise row.error(f"{systems[0]} is compared with itself")
        utterance = row.name("utterance") if "utterance" in row.cells else ""
        return Rating(row.name("listener"), systems, utterance, lead, group=row.text("group"))

    def to_rating(self, trial: Trial, answer: Answer, design: P) -> Rating:
        return Rating("", trial.item.systems[:: trial.side], trial.item.utterance, self.favoured_side(answer))

    def contrasts(self, ratings: Sequence[Rating], procedure: Procedure) -> list[Rating]:
        return [rating for answers in by_pair(ratings).values() for rating in answers]

    def side_bias(self, ratings: Sequence[Rating]) -> SideBias | None:
        if not ratings:
            return None
        played = {rating.systems for rating in ratings}
        if not any(pair[::-1] in played for pair in played):
            return SideBias(reason="no pair is listed in both orders, so a side cannot be told from a system")
        first, second = sum(r.value > 0 for r in ratings), sum(r.value < 0 for r in ratings)
        return self.test_sides(ratings, SideBias(first, second))

    def test_sides(self, ratings: Sequence[Rating], counted: SideBias) -> SideBias:
        sides = two_way([replace(rating, systems=()) for rating in ratings]).mean((), signed=True)
        return replace(counted, p=sides.p, reason=sides.reason)

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        pairs, anchor, alpha = by_pair(ratings), anchor_of(ratings, procedure), procedure.alpha
        turned = [rating for answers in pairs.values() for rating in answers]
        own = self._each_alone(turned, procedure)
        standings = self._standings(turned, own, anchor, procedure)
        votes, terms = votes_of_each_system(ratings, anchor), self.terms
        counts = Counter(vote.systems[0] for vote in votes)
        if anchor:
            terms = replace(
                terms, figure=f"Each system was compared with {anchor}, and its figure is that pair's."
            )
        even = procedure.goal == "balanced" and procedure.round == 1
        return Findings(
            measure=self.measure,
            terms=terms,
            friedman=_friedman(votes) if even else Friedman(reason=_UNEVEN),
            systems=[
                SystemSummary(system, counts[system], m.value, m.ci_low, m.ci_high, reason=m.reason)
                for system, m in standings.means.items()
            ],
            comparisons=compare(standings.differences, alpha),
            post_hoc=post_hoc(votes, alpha) if even else (),
            joint_model=standings.joint_model,
            bradley_terry=_worths(turned, alpha) if len(counts) > 2 and not self.graded else (),
            preferences=[_shares(pair, answers, own[pair]) for pair, answers in pairs.items()],
            side_bias=self.side_bias(ratings),
            judged=_judged(ratings, standings, anchor, procedure.reference),
        )

    def _each_alone(self, ratings: Sequence[Rating], procedure: Procedure) -> dict[Any, Estimate]:
        """The mean answer for each pair or system among the ratings."""
        model, rated = two_way(ratings, procedure.alpha), dict.fromkeys(rating.systems for rating in ratings)
        return {systems: self.mean_lead(model, systems, procedure) for systems in rated}

    def _standings(
        self,
        ratings: Sequence[Rating],
        own: Mapping[tuple[str, str], Estimate],
        anchor: str | None,
        procedure: Procedure,
    ) -> Standings:
        """From the joint model where there is one. `own` has each pair's own answers."""
        joint_model = None
        if len(own) > 1:
            try:
                return stand_together(ratings, own, anchor, procedure, graded=self.graded)
            except Undefined as why:
                joint_model = JointModel(False, str(why))
        net = self._each_alone(votes_of_each_system(ratings, anchor), procedure)
        means = {system: net[system,] for system in in_order(system for (system,) in net)}
        return Standings(means | ({anchor: AT_ZERO} if anchor else {}), own, joint_model)


def by_pair(ratings: Sequence[Rating]) -> dict[tuple[str, str], list[Rating]]:
    """The ratings of each pair, turned so that its systems are in natural order."""
    place = {name: at for at, name in enumerate(in_order(name for r in ratings for name in r.systems))}
    turned = (r if place[r.systems[0]] < place[r.systems[1]] else _swapped(r) for r in ratings)
    pairs = group_by(turned, lambda rating: (rating.systems[0], rating.systems[1]))
    return {pair: pairs[pair] for pair in sorted(pairs, key=lambda pair: (place[pair[0]], place[pair[1]]))}


def _swapped(r: Rating) -> Rating:
    truth = None if r.truth is None else -r.truth
    return Rating(r.listener, r.systems[::-1], r.utterance, -r.value, truth=truth, group=r.group)


def _friedman(votes: Sequence[Rating]) -> Friedman:
    return friedman([v.value for v in votes], [v.listener for v in votes], [v.systems for v in votes])


def _worths(ratings: Sequence[Rating], alpha: float) -> list[Worth]:
    return sorted(bradley_terry(*columns_of(ratings), alpha), key=lambda system: -(system.worth or 0))


def anchor_of(ratings: Sequence[Rating], procedure: Procedure) -> str | None:
    """The system that is in every pair. If two are, the one that the user named, else the reference."""
    pairs = {frozenset(rating.systems) for rating in ratings}
    common = frozenset.intersection(*pairs) if pairs else frozenset()
    if len(common) == 1:
        return min(common)
    return next((system for system in (procedure.anchor, procedure.reference) if system in common), None)


def votes_of_each_system(ratings: Sequence[Rating], anchor: str | None = None) -> list[Rating]:
    """Each rating once for each of its systems. An anchor's votes are 0: the others are measured from it."""
    return [
        Rating(r.listener, (system,), r.utterance, 0.0 if system == anchor else side * r.value, group=r.group)
        for r in ratings
        for system, side in zip(r.systems, (1, -1), strict=True)
    ]


def _shares(pair: tuple[str, str], ratings: Sequence[Rating], own: Estimate) -> Preference:
    n, a, b = len(ratings), sum(r.value > 0 for r in ratings), sum(r.value < 0 for r in ratings)
    equal, p = n - a - b, binomial_p(a, a + b) if a + b else None
    return Preference(
        *pair, a, b, equal, a / n, b / n, equal / n, p, own.value, own.ci_low, own.ci_high, own.p
    )


def _judged(
    ratings: Sequence[Rating], standings: Standings, anchor: str | None, reference: str | None
) -> list[Judged]:
    """Leaves out the reference: its distance of 0 would give a false correlation."""
    if anchor is None or anchor != reference:
        return _judged_pairs(
            [rating for rating in ratings if reference not in rating.systems], standings, anchor
        )
    votes = [vote for vote in votes_of_each_system(ratings) if vote.systems != (reference,)]
    parts: dict[tuple[tuple[str, ...], str | None], list[Rating]] = {
        **group_by(votes, lambda vote: (vote.systems, None)),
        **group_by((vote for vote in votes if vote.utterance), lambda vote: (vote.systems, vote.utterance)),
    }
    return [Judged(*key, fmean(vote.value for vote in part), part) for key, part in parts.items()]


def _judged_pairs(ratings: Sequence[Rating], standings: Standings, anchor: str | None) -> list[Judged]:
    scores = votes_of_each_system(ratings, anchor)
    if standings.leads and not anchor:
        scores = _against_all(ratings, standings.leads)
    votes = group_by(scores, lambda vote: vote.systems[0])
    net = {system: fmean(vote.value for vote in answers) for system, answers in votes.items()}
    judged = [Judged((system,), None, net[system], answers) for system, answers in votes.items()]
    for (a, b), answers in by_pair(ratings).items():
        # The system preferred overall goes first, so that r does not depend on what they are called.
        facing = answers if net[a] >= net[b] else [_swapped(rating) for rating in answers]
        for utterance, same in group_by(facing, lambda rating: rating.utterance).items():
            if utterance:
                judged.append(Judged(same[0].systems, utterance, fmean(r.value for r in same), same))
    return judged


def _against_all(ratings: Sequence[Rating], lead: Callable[[str, str], float]) -> list[Rating]:
    """Each system's votes, corrected for the rivals that it happened to meet."""
    systems = in_order(system for rating in ratings for system in rating.systems)
    usual = {a: fmean(lead(a, b) for b in systems if b != a) for a in systems}
    return [
        Rating(r.listener, (own,), r.utterance, side * r.value - lead(own, rival) + usual[own], group=r.group)
        for r in ratings
        for (own, rival), side in ((r.systems, 1), (r.systems[::-1], -1))
    ]
