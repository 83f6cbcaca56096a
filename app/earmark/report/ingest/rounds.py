"""The rounds of a test that has grown. Votes on pairs carry over, and ratings on a scale do not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, TypeVar

from earmark.formats.names import in_order
from earmark.methods.base import Method
from earmark.methods.grouping import group_by
from earmark.report.ingest.ratings import Intake
from earmark.report.wording import listing

IN_ROUND = " round "  # as in "MOS round 2". No comma, since commas separate the names in --measures
_APART = (
    "Each round had its own listeners and its own mix of systems, which changes how a scale is used. So "
    "systems can be compared only within a round; across rounds, only by their distance from an anchor, a "
    "system that both have."
)

Answer = TypeVar("Answer")
Taken = TypeVar("Taken", bound=Intake)


def by_round(
    method: Method[Any],
    answers: Sequence[Answer],
    round_of: Callable[[Answer], int],
    take_in: Callable[[Sequence[Answer]], Taken],
) -> list[Taken]:
    """One question's intakes, the latest round first. `take_in` makes one from some of the answers."""
    rounds = group_by(answers, round_of)
    if len(rounds) < 2:
        return [take_in(answers)]
    if not method.compares_means:
        intake = take_in(answers)
        return [replace(intake, notes=[*intake.notes, _joined(intake, len(rounds))])]
    intakes = {number: take_in(rounds[number]) for number in sorted(rounds, reverse=True)}
    means = {number: _means(intake) for number, intake in intakes.items()}
    return [
        replace(
            intake,
            name=f"{intake.question or method.acronym or method.title}{IN_ROUND}{number}",
            notes=[*intake.notes, _APART, *_moves(means, number)],
        )
        for number, intake in intakes.items()
    ]


def _joined(intake: Intake, n_rounds: int) -> str:
    first: dict[str, int] = {}
    for rating in sorted(intake.ratings, key=lambda rating: -rating.round):
        first |= dict.fromkeys(rating.systems, rating.round)
    later = [
        f"{name} in round {first[name]}" for name in in_order(first) if first[name] > min(first.values())
    ]
    added = f" Added later: {listing(later)}." if later else ""
    return f"The answers of {n_rounds} rounds are analysed together, as each compares two systems.{added}"


def _means(intake: Intake) -> dict[str, float]:
    rated = group_by((one for one in intake.kept() if not one.control), lambda rating: rating.systems[0])
    return {system: fmean(rating.value for rating in rated[system]) for system in in_order(rated)}


def _moves(means: dict[int, dict[str, float]], number: int) -> list[str]:
    """How far each of a round's anchors is from its mean in the last round that had it."""
    if not (earlier := sorted((other for other in means if other < number), reverse=True)):
        return []
    moves = []
    for system, now in means[number].items():
        if last := next((other for other in earlier if system in means[other]), None):
            then = means[last][system]
            moves.append(f"{system} by {now - then:+.2f} ({then:.2f} in round {last}, {now:.2f} now)")
    if not moves:
        return [f"Round {number} has no ratings of an anchor, so it cannot be compared with an earlier one."]
    return [
        f"In round {number}, the anchors' mean ratings moved: {listing(moves, len(moves))}. "
        "Their audio is the same, so this is the effect of the round, and chance."
    ]
