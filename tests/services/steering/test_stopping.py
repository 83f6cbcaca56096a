from datetime import timedelta
from itertools import cycle
from random import Random

import pytest

from earmark.services.archives import exporting, importing
from earmark.services.core.queries import load_experiment
from earmark.services.listening import joining
from earmark.services.results import experiment_report
from earmark.services.results.stored_ratings import StoredRatings
from earmark.services.steering import deciding
from earmark.services.steering.deciding import steer
from earmark.storage.schema import listeners, now
from tests.support import studies
from tests.support.answering import attentive, opened
from tests.support.api import AUTH, Experiment
from tests.support.sounds import corpus
from tests.support.voting import by_order, take, vote

ALPHA_WINS, BETA_WINS = by_order("alpha", "beta"), by_order("beta", "alpha")
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def two_systems(client, **settings):
    """Each listener gives 10 ratings."""
    return opened(client, "preference", ("alpha", "beta"), 10, practice_trials=0, **settings)


def mostly(choose, seed=0):
    rng = Random(seed)
    return lambda a, b: choose(a, b) if rng.random() < 0.9 else "equal"


def refusal(test):
    refused = test.client.post(f"/api/v1/listen/{test.code}")
    assert refused.status_code == 410
    return refused.json()["detail"]


def steered(context, test):
    steer(context, test.id)
    return test.status()


def let_pass(context, minutes):
    with context.db.write() as connection:
        connection.execute(listeners.update().values(seen_at=now() - timedelta(minutes=minutes)))


def notes(context, test):
    return [n for n in experiment_report.report(context, test.id).questions[0].notes if "Provisional" in n]


def answered_at_first_look(client, context, under_way=0):
    test = two_systems(client, budget=400, stop_early=True)
    waiting, choose = [test.join() for _ in range(under_way)], mostly(ALPHA_WINS)
    for _ in range(7):
        take(context, test, choose)
    assert steered(context, test)["budget"]["ending"] is None
    take(context, test, choose)
    assert steered(context, test)["budget"]["ending"] == "answered"
    return test, waiting


def test_a_budget_is_held_by_those_under_way_and_freed_by_those_who_fail_or_leave(client, context):
    test = two_systems(client, budget=25, trapping_trials=1)
    tokens = joining.join_all(context, [joining.Link(test.code, {})] * 4)
    assert [str(token) == joining.FULL_FOR_NOW for token in tokens] == [False, False, False, True]
    assert joining.FULL_FOR_NOW in client.get(f"/listen/{test.code}").text
    let_pass(context, 31)
    first, second, careless = test.join(), test.join(), test.join()
    assert vote(context, test, careless, ALPHA_WINS, careless=True).page()["done"]
    for listener in (first, second, test.join()):
        assert refusal(test) == joining.FULL_FOR_NOW
        assert steered(context, test)["state"] == "open"
        assert vote(context, test, listener, ALPHA_WINS).page()["done"]
    assert refusal(test) == joining.FULL
    status = steered(context, test)
    assert status["state"] == "closed" and status["ended"]
    assert status["budget"]["sentence"] == "The budget was spent, after 30 of 25 ratings."

    refused = test.call("POST", "/open")
    assert refused.status_code == 409 and "raise the budget" in refused.text
    test.call("PATCH", json={"budget": 40}).raise_for_status()
    test.call("POST", "/open").raise_for_status()
    take(context, test, ALPHA_WINS)
    assert steered(context, test)["state"] == "closed"


@on_sqlite
@pytest.mark.parametrize(
    "method", ["mushra", "intonation"]
)  # they have controls, and pages of several trials
def test_the_budget_counts_what_the_report_counts(client, context, method):
    test = opened(client, method, utterances=2, budget=1000, practice_trials=0, trapping_trials=1)
    test.join().answer(attentive(context))
    test.join().answer(attentive(context, fails={"trap"}))
    test.join().answer(attentive(context), limit=2)
    with context.db.read() as connection:
        (intake,) = StoredRatings(connection, load_experiment(connection, test.id)).intakes()
    assert 0 < test.status()["budget"]["spent"] == intake.spent < len(intake.ratings)


def test_those_under_way_finish_before_an_answered_test_closes(client, context):
    test, (slow, gone) = answered_at_first_look(client, context, under_way=2)
    assert test.status()["state"] == "open" and refusal(test) == joining.FULL_FOR_NOW
    vote(context, test, gone, ALPHA_WINS, limit=3)
    let_pass(context, 31)
    slow.answer(lambda _: "equal", limit=9)
    assert steered(context, test)["state"] == "open"
    (last,) = slow.page()["trials"]
    slow.rate(last, "a").raise_for_status()
    assert steered(context, test)["state"] == "open"  # they have not pressed Finish
    slow.rate(last, "equal").raise_for_status()
    test.call("PATCH", json={"dropout_minutes": 1}).raise_for_status()
    let_pass(context, 2)
    status = steered(context, test)
    assert status["state"] == "closed"
    assert status["budget"]["sentence"] == "Answered at look 1 of 5, after 90 of 400 ratings."
    assert slow.rate(last, "b").status_code == 409 and slow.page()["ending"]
    assert "closed" in gone.page()["detail"]
    assert notes(context, test) == []


@on_sqlite
def test_an_answer_that_late_ratings_undo_does_not_close_the_test(client, context):
    test, waiting = answered_at_first_look(client, context, under_way=6)
    for listener in waiting:
        assert vote(context, test, listener, BETA_WINS).page()["done"]
    status = steered(context, test)
    assert (status["state"], status["budget"]["ending"]) == ("open", None)
    assert notes(context, test) == [
        "Provisional: the test is still open. 140 of 400 ratings are in. Look 2 of 5 comes at 160."
    ]
    test.join()


@pytest.mark.parametrize(
    ("database_url", "late"), [("sqlite", "budget"), ("postgresql", "answer")], indirect=["database_url"]
)
def test_it_does_not_close_on_what_happens_during_the_analysis(client, context, monkeypatch, late):
    test = two_systems(client, budget=10)
    away = test.join()
    let_pass(context, 31)
    take(context, test, ALPHA_WINS)

    def meanwhile(*_):
        if late == "budget":
            test.call("PATCH", json={"budget": 20}).raise_for_status()
        else:
            vote(context, test, away, ALPHA_WINS, limit=1)
        return {}

    monkeypatch.setattr(deciding, "_shares", meanwhile)
    assert steered(context, test)["state"] == "open"


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)  # an export is SQLite
def test_reopening_goes_on_to_the_next_look_and_a_copy_starts_afresh(client, context, tmp_path):
    test, _ = answered_at_first_look(client, context)
    closed = test.status()
    assert closed["ended"]
    exporting.export_experiment(context, test.id, tmp_path / "export.zip")
    imported = Experiment(client, importing.import_experiment(context, tmp_path / "export.zip", "export.zip"))
    assert imported.status()["budget"] == closed["budget"]
    imported.call("DELETE", "/listeners", params={"name": "L001"}).raise_for_status()
    assert (imported.status()["budget"]["ending"], imported.status()["ended"]) == (None, False)
    imported.call("DELETE", params={"confirm": True}).raise_for_status()
    copied = Experiment(client, test.call("POST", "/copy").json()["id"]).status()["budget"]
    assert (copied["spent"], copied["ending"], copied["next_look_at"]) == (0, None, 80)

    test.call("POST", "/open").raise_for_status()
    for _ in range(8):
        assert steered(context, test)["state"] == "open"
        take(context, test, mostly(ALPHA_WINS))
    assert steered(context, test)["budget"]["sentence"].startswith("Answered at look 2 of 5, after 160")


@on_sqlite
def test_every_question_must_have_ended(client, context):
    questions = [{"name": "clear", "text": "1?"}, {"name": "even", "text": "2?"}]
    test, rng = two_systems(client, budget=300, stop_early=True, questions=questions), Random(1)
    choices = cycle([mostly(ALPHA_WINS), lambda a, b: rng.choice("ab")])
    while (status := steered(context, test))["state"] == "open":
        take(context, test, lambda a, b: next(choices)(a, b))
    assert status["budget"]["ending"] == "hopeless" and status["budget"]["look"] > 1


@on_sqlite
def test_a_spent_test_that_stops_early_needs_a_new_round(client, context):
    test = two_systems(client, budget=10, stop_early=True)
    take(context, test, ALPHA_WINS)
    assert steered(context, test)["budget"]["ending"] == "spent"
    assert "to collect more ratings, add a system" in test.call("POST", "/open").json()["detail"]
    test.upload(corpus(("gamma",), 10)).raise_for_status()
    status = test.status()
    assert (status["round"], status["budget"]["spent"], status["ended"]) == (2, 0, False)
    test.call("POST", "/open").raise_for_status()
    take(context, test, by_order("gamma", "alpha", "beta"))
    assert steered(context, test)["state"] == "closed"


@on_sqlite
def test_those_on_whom_a_spent_test_was_closed_by_hand_may_finish(client, context):
    test = two_systems(client, budget=20)
    first, second = test.join(), test.join()
    assert vote(context, test, first, ALPHA_WINS).page()["done"]
    test.call("PATCH", json={"budget": 10}).raise_for_status()
    steer(context, test.id)
    assert not test.call("POST", "/close").json()["ended"]
    test.call("POST", "/open").raise_for_status()
    assert vote(context, test, second, ALPHA_WINS).page()["done"]
    assert steered(context, test)["state"] == "closed"


def test_a_study_closes_when_all_its_budgets_are_spent(client, context):
    study, similarity, _ = studies.drafted(client, studies.SHORT | {"max_trials": 6})
    for test, budget in ((study, 10), (similarity, 13)):
        test.call("PATCH", json={"budget": budget}).raise_for_status()
    study.call("POST", "/open").raise_for_status()
    while similarity.status()["budget"]["listeners_left"] != 1:
        studies.walk(study.join())
    assert steered(context, study)["budget"]["ending"] == "spent"
    last = study.join()
    assert refusal(study) == joining.FULL_FOR_NOW
    while similarity.status()["budget"]["listeners_left"]:
        last.answer(limit=1)
    assert steered(context, study)["state"] == "open"  # they are in the part without a budget
    studies.walk(last)
    status = steered(context, study)
    assert [one["state"] for one in (status, *status["parts"])] == ["closed"] * 3
    assert [part["budget"] and part["budget"]["ending"] for part in status["parts"]] == ["spent", None]
    assert "The test closed itself." in client.get(f"/experiments/{study.id}", headers=AUTH).text


@on_sqlite
def test_the_report_of_an_open_test_is_provisional(client, context):
    test = two_systems(client)
    assert notes(context, test) == []
    take(context, test, ALPHA_WINS)
    (note,) = notes(context, test)
    assert note.startswith("Provisional") and "stop_early" in note
    test.call("POST", "/close")
    assert notes(context, test) == []
