"""Trials, reading and analysis for methods whose answer is A, B or equal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from random import Random
from statistics import fmean
from typing import TypeVar

from earmark.errors import BadInput
from earmark.formats.names import in_order
from earmark.formats.tables import Row, Table
from earmark.methods.analysis import two_way
from earmark.methods.base import Impression, Method
from earmark.methods.design import Design, setting
from earmark.methods.findings import (
    Findings,
    Judged,
    Preference,
    Rating,
    SideBias,
    Study,
    SystemSummary,
    compare,
    within,
)
from earmark.methods.grouping import group_by
from earmark.methods.post_hoc import post_hoc
from earmark.methods.trials import Answer, Choice, Clip, Expected, Gold, Grid, Item, Trial
from earmark.stats.binomial import binomial_p
from earmark.stats.bradley_terry import Worth, bradley_terry
from earmark.stats.components import Spread
from earmark.stats.friedman import friedman

VOTES = {"a": 1, "b": -1, "equal": 0}


class PairedDesign(Design):
    include_reference: bool = setting(False, "Let the reference be A or B too.")


P = TypeVar("P", bound=PairedDesign)


class PairedMethod(Method[P]):
    scale = (-1, 1)
    beats = "is preferred to"
    compares_means = False
    typical_spread = Spread(listener=0.25, sentence=0.3, noise=0.85)
    typical_difference = 0.3
    rating_columns = ("system_a", "system_b", "utterance")

    def choices(self, design: P) -> Sequence[Choice]:
        return [Choice("a", "A"), Choice("b", "B"), Choice("equal", "Equal")]

    def items(self, grid: Grid, design: P) -> list[Item]:
        systems = grid.systems if design.include_reference or len(grid.others) < 2 else grid.others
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

    def read(self, row: Row, study: Study) -> Rating:
        answer, systems = row.text("rating").lower(), (row.name("system_a"), row.name("system_b"))
        if answer not in VOTES:
            raise row.error(f"the rating {row.text('rating')!r} is not a, b, equal or one of the two systems")
        if systems[0] == systems[1]:
            raise row.error(f"{systems[0]} is compared with itself")
        utterance = row.name("utterance") if "utterance" in row.cells else ""
        return Rating(row.name("listener"), systems, utterance, VOTES[answer], group=row.text("group"))

    def contrasts(self, ratings: Sequence[Rating], study: Study) -> list[Rating]:
        return [rating for own in by_pair(ratings).values() for rating in own]

    def analyse(self, ratings: Sequence[Rating], study: Study) -> Findings:
        pairs = by_pair(ratings)
        turned = [rating for own in pairs.values() for rating in own]
        model = two_way(turned)
        votes = _votes_of_each_system(ratings)
        net, own_votes = two_way(votes), group_by(votes, lambda vote: vote.systems[0])
        means = {system: within(net.mean((system,), signed=True), -1, 1) for system in in_order(own_votes)}
        return Findings(
            measure="Net preference",
            friedman=friedman(
                [v.value for v in votes], [v.listener for v in votes], [v.systems for v in votes]
            ),
            systems=[
                SystemSummary(system, len(own_votes[system]), m.value, m.ci_low, m.ci_high, reason=m.reason)
                for system, m in means.items()
            ],
            comparisons=compare({pair: within(model.mean(pair, signed=True), -1, 1) for pair in pairs}),
            post_hoc=post_hoc(votes),
            bradley_terry=_worths(turned) if len(means) > 2 else (),
            preferences=[_shares(pair, own) for pair, own in pairs.items()],
            side_bias=side_bias(ratings),
            judged=_judged([rating for rating in ratings if study.reference not in rating.systems]),
        )


def by_pair(ratings: Sequence[Rating]) -> dict[tuple[str, str], list[Rating]]:
    """The ratings of each pair, turned so that its systems are in natural order."""
    place = {name: at for at, name in enumerate(in_order(name for r in ratings for name in r.systems))}
    turned = (r if place[r.systems[0]] < place[r.systems[1]] else _swapped(r) for r in ratings)
    pairs = group_by(turned, lambda rating: (rating.systems[0], rating.systems[1]))
    return {pair: pairs[pair] for pair in sorted(pairs, key=lambda pair: (place[pair[0]], place[pair[1]]))}


def side_bias(ratings: Sequence[Rating]) -> SideBias | None:
    if not ratings:
        return None
    played = {rating.systems for rating in ratings}
    if not any(pair[::-1] in played for pair in played):
        return SideBias(reason="no pair is listed in both orders, so a side cannot be told from a system")
    first, second = sum(r.value > 0 for r in ratings), sum(r.value < 0 for r in ratings)
    sides = two_way([replace(rating, systems=()) for rating in ratings]).mean((), signed=True)
    return SideBias(first, second, sides.p, sides.reason)


def _swapped(r: Rating) -> Rating:
    truth = None if r.truth is None else -r.truth
    return Rating(r.listener, r.systems[::-1], r.utterance, -r.value, truth=truth, group=r.group)


def _worths(ratings: Sequence[Rating]) -> list[Worth]:
    worths = bradley_terry(
        [r.systems for r in ratings],
        [r.value for r in ratings],
        [r.listener for r in ratings],
        [r.utterance for r in ratings],
    )
    return sorted(worths, key=lambda own: -(own.worth or 0))


def _votes_of_each_system(ratings: Sequence[Rating]) -> list[Rating]:
    return [
        Rating(r.listener, (system,), r.utterance, side * r.value, group=r.group)
        for r in ratings
        for system, side in zip(r.systems, (1, -1), strict=True)
    ]


def _shares(pair: tuple[str, str], ratings: Sequence[Rating]) -> Preference:
    a, b, equal = (sum(rating.value == vote for rating in ratings) for vote in VOTES.values())
    n = len(ratings)
    return Preference(*pair, a, b, equal, a / n, b / n, equal / n, binomial_p(a, a + b) if a + b else None)


def _judged(ratings: Sequence[Rating]) -> list[Judged]:
    votes = group_by(_votes_of_each_system(ratings), lambda vote: vote.systems[0])
    net = {system: fmean(vote.value for vote in own) for system, own in votes.items()}
    judged = [Judged((system,), None, net[system], own) for system, own in votes.items()]
    for (a, b), own in by_pair(ratings).items():
        # The system preferred overall goes first, so that r does not depend on what they are called.
        facing = own if net[a] >= net[b] else [_swapped(rating) for rating in own]
        for utterance, same in group_by(facing, lambda rating: rating.utterance).items():
            if utterance:
                judged.append(Judged(same[0].systems, utterance, fmean(r.value for r in same), same))
    return judged
