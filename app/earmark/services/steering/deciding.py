"""Works out an open experiment's course from its ratings. It fits models, so it runs in a side process."""

from collections import Counter

import sqlalchemy as sa

from earmark.methods.analysing.stopping import Ending, ending
from earmark.methods.running.pool import Shares
from earmark.methods.running.steering import choose_shares
from earmark.report.ingest.ratings import Intake
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment, set_with_parts
from earmark.services.core.records import Experiment
from earmark.services.listening.queries.steering import Course, store_course
from earmark.services.listening.standing import Standing, goal_of, standings
from earmark.services.results.stored_ratings import StoredRatings
from earmark.services.steering import queries
from earmark.stats.looks import LOOKS


def steer(context: Context, experiment_id: str) -> None:
    """Several processes may call it. It stores nothing if another was first, or the test has changed."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        before = standings(connection, experiment)
        if experiment.state != "open" or all(one.is_current for one in before):
            return
        courses = [
            Course(one.stamp, _shares(connection, one.test), one.look, _ending(connection, one))
            for one in before
        ]
    endings = [course.ending for one, course in zip(before, courses, strict=True) if one.budget]
    closes = bool(endings) and all(endings) and before[0].settled
    with context.db.write() as connection:
        if queries.lock_revision(connection, experiment.id, against_answers=closes) != experiment.revision:
            return
        for then, now in zip(before, standings(connection, experiment), strict=True):
            # It closes only on the very ratings that were analysed. Shares may lag behind a rush.
            if now.course != then.course or (closes and now.stamp != then.stamp):
                return
        for one, course in zip(before, courses, strict=True):
            store_course(connection, one.test, course)
        if closes:
            set_with_parts(connection, experiment.id, state="closed")


def _shares(connection: sa.Connection, test: Experiment) -> Shares:
    if (goal := goal_of(test)) is None:
        return {}
    votes: Counter[tuple[str, str, float]] = Counter()
    for trial, answer, count in queries.count_votes(connection, test.id):
        rating = test.method.to_rating(trial, answer, test.design)
        votes[rating.systems[0], rating.systems[1], rating.value] += count
    systems = queries.systems_in_pool(connection, test.id)
    return choose_shares(systems, votes, goal=goal, graded=test.method.graded, reference=test.reference)


def _ending(connection: sa.Connection, standing: Standing) -> Ending | None:
    """Between two looks the ratings are analysed only to confirm an ending, when all have come in."""
    test, course = standing.test, standing.course
    if not test.design.stop_early:
        return Ending.SPENT if standing.is_spent else None
    look_is_due = standing.look > course.look or (standing.look == LOOKS and not course.ending)
    if not (look_is_due or (course.ending and standing.settled and not standing.is_current)):
        return course.ending
    intakes = StoredRatings(connection, test).intakes()
    found = {_ending_of(intake) for intake in intakes if intake.procedure.round == test.round}
    # Of several questions, the one that is furthest from its answer decides.
    return next((one for one in (None, Ending.SPENT, Ending.HOPELESS, Ending.ANSWERED) if one in found), None)


def _ending_of(intake: Intake) -> Ending | None:
    kept = intake.kept()
    return ending(intake.method.analyse(kept, intake.procedure), kept, intake.procedure)
