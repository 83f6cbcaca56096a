from collections import Counter

import pytest

from earmark.services.core.queries import load_experiment
from earmark.services.listening.queries.steering import load_course
from earmark.services.results.experiment_report import ratings_csv
from earmark.services.steering import queries
from earmark.services.steering.deciding import steer
from tests.support.answering import opened
from tests.support.api import Experiment, rows_of
from tests.support.voting import by_order, pairs_of, take, vote

SYSTEMS = ("s1", "s2", "s3", "s9", "s10")  # the natural order is not the alphabet's
FIRST_IS_BEST, LAST_IS_BEST = by_order(*SYSTEMS), by_order(*SYSTEMS[::-1])
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def steered(client, method="preference", utterances=12, **settings):
    return opened(
        client, method, SYSTEMS, utterances, goal="best", max_trials=10, practice_trials=0, **settings
    )


def shares(context, test):
    steer(context, test.id)
    with context.db.read() as connection:
        return load_course(connection, load_experiment(connection, test.id)).shares


def favourite(counts):
    return set(max(counts, key=counts.get))


def test_only_those_who_finished_and_passed_steer(client, context):
    test = steered(client, trapping_trials=1)
    careful, careless, unfinished = ([test.join() for _ in range(count)] for count in (4, 10, 10))
    for listener in careless:
        vote(context, test, listener, FIRST_IS_BEST, careless=True)
    for listener in unfinished:
        vote(context, test, listener, FIRST_IS_BEST, limit=10)
    assert shares(context, test) == {}
    for listener in careful:
        vote(context, test, listener, LAST_IS_BEST)
    assert favourite(shares(context, test)) == {"s9", "s10"}
    assert favourite(pairs_of(context, test, test.join())) == {"s9", "s10"}

    test.call("PATCH", json={"failures_allowed": 1}).raise_for_status()
    assert favourite(shares(context, test)) == {"s1", "s2"}


@on_sqlite
def test_sides_and_sentences_stay_balanced_and_no_pair_is_forgotten(client, context):
    test = steered(client)
    for _ in range(25):
        take(context, test, LAST_IS_BEST)
        steer(context, test.id)
    rows = rows_of(ratings_csv(context, test.id))
    sides = Counter((row["system_a"], row["system_b"]) for row in rows)
    assert all(abs(count - sides[pair[::-1]]) <= 1 for pair, count in sides.items())
    pairs = Counter(frozenset((row["system_a"], row["system_b"])) for row in rows)
    assert len(pairs) == 10 and pairs[frozenset(("s9", "s10"))] > 3 * len(rows) / 10
    for pair in pairs:
        heard = Counter(row["utterance"] for row in rows if {row["system_a"], row["system_b"]} == pair)
        counts = [heard[f"utt{u}"] for u in range(12)]
        assert max(counts) - min(counts) <= 1


def test_graded_answers_steer_by_the_first_question(client, context):
    test = steered(client, "cmos", questions=[{"name": "one", "text": "1?"}, {"name": "two", "text": "2?"}])
    asked = Counter()

    def grade(a, b):
        """The first question finds the last system best, and the second says the opposite, and louder."""
        asked["so far"] += 1
        b_is_later = 1 if SYSTEMS.index(b) > SYSTEMS.index(a) else -1
        return b_is_later if asked["so far"] % 2 else -3 * b_is_later

    for _ in range(4):
        take(context, test, grade)
    assert favourite(shares(context, test)) == {"s9", "s10"}


@on_sqlite
def test_shares_go_with_their_listeners(client, context):
    test = steered(client)
    for _ in range(4):
        take(context, test, LAST_IS_BEST)
    before = shares(context, test)
    for number in range(1, 5):
        test.call("DELETE", "/listeners", params={"name": f"L{number:03}"}).raise_for_status()
        if number == 1:
            assert before != shares(context, test) != {}
    test.call("PATCH", json={"practice_trials": 1}).raise_for_status()
    assert len({frozenset(pair) for pair in pairs_of(context, test, test.join())}) == 10


def test_only_open_tests_with_a_goal_or_a_budget_are_watched(client, context):
    def small(method, **settings):
        return opened(client, method, utterances=1, **settings)

    small("mos"), small("preference"), Experiment.draft(client, budget=10)
    small("mos", budget=10).call("POST", "/close")
    study = small("mos")
    study.add_part("cmos", budget=10)
    watched = {small("preference", goal="ranking").id, small("mos", budget=10).id, study.id}
    with context.db.read() as connection:
        assert set(queries.steered(connection)) == watched
