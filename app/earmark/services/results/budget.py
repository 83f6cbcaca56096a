"""How a test stands with its budget, for its page, its report and the API."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from earmark.methods.analysing.stopping import Ending
from earmark.services.core.queries import load_home
from earmark.services.core.records import Experiment
from earmark.services.listening.standing import Standing, budgeted
from earmark.stats.looks import LOOKS, ratings_at

_REASONS = {
    Ending.ANSWERED: "Answered",
    Ending.HOPELESS: "The rest of the budget was very unlikely to bring another verdict",
    Ending.SPENT: "The budget was spent",
}


@dataclass(frozen=True)
class Budget:
    ratings: int  # for each round
    spent: int  # in this round, by listeners who finished and passed
    listeners_left: int | None  # who must still finish to spend it; None until one has joined
    looks: int | None  # None without stop_early
    look: int | None  # the last that was reached; 0 before the first
    next_look_at: int | None  # ratings
    ending: Ending | None  # why it takes nobody new, or why it closed itself
    sentence: str


def budgets(connection: sa.Connection, experiment: Experiment) -> dict[str, Budget]:
    """By id, for those of its tests that have one."""
    return {one.test.id: _budget(one) for one in budgeted(connection, experiment)}


def provisional_notes(connection: sa.Connection, experiment: Experiment) -> Sequence[str]:
    """For the report of an open test. It shows a note that starts with "Provisional" first."""
    if experiment.state != "open":
        return []
    known = budgets(connection, load_home(connection, experiment.id))
    looking = [test for test in experiment.tests if test.design.stop_early]
    sentences = [
        (f"{test.test_name}: " if experiment.parts else "") + known[test.id].sentence for test in looking
    ]
    if len(looking) < len(experiment.tests):
        sentences.append(
            "Stopping because a verdict has appeared makes false verdicts more likely; "
            "a budget with stop_early is the safe way to stop early."
        )
    return [" ".join(["Provisional: the test is still open.", *sentences])]


def _budget(standing: Standing) -> Budget:
    budget, spending, looks = standing.budget, standing.spending, standing.test.design.stop_early
    # A closed test is not analysed again, so a reason is given only while its ratings are the same.
    holds = standing.test.state == "open" or (standing.is_current and standing.settled)
    ending = standing.course.ending if holds else None
    next_look_at = (
        ratings_at(standing.look + 1, budget) if looks and not (ending or standing.is_spent) else None
    )
    return Budget(
        budget,
        spending.spent,
        math.ceil(max(budget - spending.spent, 0) / spending.each) if spending.each else None,
        LOOKS if looks else None,
        standing.look if looks else None,
        next_look_at,
        ending,
        _sentence(standing, ending, next_look_at),
    )


def _sentence(standing: Standing, ending: Ending | None, next_look_at: int | None) -> str:
    test, spent = standing.test, f"{standing.spending.spent:,} of {standing.budget:,} ratings"
    if ending:
        look = f" at look {standing.look} of {LOOKS}" if test.design.stop_early else ""
        return f"{_REASONS[ending]}{look}, after {spent}."
    if next_look_at and test.state != "closed":
        return f"{spent} are in. Look {standing.look + 1} of {LOOKS} comes at {next_look_at:,}."
    return f"{spent} are in."
