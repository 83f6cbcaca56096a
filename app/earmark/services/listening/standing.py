"""How a test with a goal or a budget stands: what it has spent, and whether its stored course is current."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from earmark.methods.running.quality import RULE_SETTINGS
from earmark.services.core.records import Experiment
from earmark.services.listening.queries.steering import Course, Spending, count_spending, load_course
from earmark.stats.looks import look_reached
from earmark.stats.pairwise.choosing import Goal
from earmark.storage.schema import now

_ON_LAST_PAGE = timedelta(minutes=1)  # for those who have answered everything, to change it and press Finish


def goal_of(test: Experiment) -> Goal | None:
    """None if its pairs are not chosen."""
    goal: Goal = getattr(test.design, "goal", "balanced")
    return None if goal == "balanced" else goal


def has_budget(experiment: Experiment) -> bool:
    """In a study: whether any of its tests has."""
    return any(test.design.budget for test in experiment.tests)


@dataclass(frozen=True)
class Standing:
    test: Experiment
    spending: Spending
    course: Course  # as stored
    settled: bool  # nobody is under way, in any test of its study

    @property
    def budget(self) -> int:
        """0 without one."""
        return self.test.design.budget or 0

    @property
    def is_spent(self) -> bool:
        return 0 < self.budget <= self.spending.spent

    @property
    def look(self) -> int:
        """The last that its ratings have reached."""
        return look_reached(self.spending.spent, self.budget) if self.test.design.stop_early else 0

    @property
    def stamp(self) -> str:
        """Of all that its course follows from. Unfinished runs count too, once it could close on them."""
        design, spending = self.test.design, self.spending
        rules = design.model_dump(include=set(RULE_SETTINGS)), design.analysis_options()
        facts = (self.test.round, rules, spending.passed, self.budget and self.settled and spending.everyone)
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    @property
    def is_current(self) -> bool:
        return self.course.stamp == self.stamp


def standings(connection: sa.Connection, experiment: Experiment) -> list[Standing]:
    """Of those among its tests that have a goal or a budget."""
    moment = now()
    idle_since = moment - timedelta(minutes=experiment.design.dropout_minutes)
    # Only a study's own row says whether the person has left the last page.
    counted = [
        count_spending(
            connection, test, idle_since, datetime.max if test.study_id else moment - _ON_LAST_PAGE
        )
        for test in experiment.tests
    ]
    settled = not any(spending.unsettled for spending in counted)
    return [
        Standing(test, spending, load_course(connection, test), settled)
        for test, spending in zip(experiment.tests, counted, strict=True)
        if test.design.budget or goal_of(test)
    ]


def budgeted(connection: sa.Connection, experiment: Experiment) -> Sequence[Standing]:
    """Of its tests that have a budget. If none has, it runs no query."""
    return [one for one in standings(connection, experiment) if one.budget] if has_budget(experiment) else []
