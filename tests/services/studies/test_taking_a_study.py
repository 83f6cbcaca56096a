"""Listeners take a study through one link."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise, permutations
from random import Random

import pytest
import sqlalchemy as sa

import earmark
from earmark.methods.running.design import Design
from earmark.methods.running.parts import order_of_tests
from earmark.services.demo.experiments import open_demo
from earmark.services.demo.simulation import simulate_listener
from earmark.services.listening import joining
from earmark.services.results import experiment_report, listener_review
from earmark.storage.schema import items, listeners, now, trials
from tests.support.accounts import on_sqlite
from tests.support.answering import attentive
from tests.support.api import Experiment, rows_of
from tests.support.sounds import corpus, write_folder
from tests.support.studies import SHORT, opened, walk
from tests.support.working import score_here

SURVEYS = {
    "before": [{"name": "native", "text": "Native?", "options": ["Yes", "No"]}],
    "after": [{"name": "remarks", "text": "Remarks?"}],
}


def loads(context, tests):
    """How many trials count in each test's pool."""
    total = sa.select(sa.func.sum(items.c.load))
    with context.db.read() as connection:
        return [connection.scalar(total.where(items.c.experiment_id == test.id)) for test in tests]


def ratings(context, test):
    return rows_of(experiment_report.ratings_csv(context, test.id))


def people(context, study):
    return rows_of(listener_review.listeners_csv(context, study.id))


def let_an_hour_pass(context):
    with context.db.write() as connection:
        connection.execute(listeners.update().values(seen_at=now() - timedelta(hours=1)))


def test_one_token_leads_through_all_parts_and_the_code_comes_at_the_end(client, context):
    tests = opened(client, order="balanced", headphone_check=True, completion_code="DONE", **SURVEYS)
    tests[0].join()  # so that the next listener does not begin with the study's own test
    *pages, end = walk(listener := tests[0].join(participant="p1"), attentive(context))
    assert [page["stage"] for page in pages] == ["before", *["headphones"] * 6, *["test"] * 6, "after"]
    assert [page["number"] for page in pages] == list(range(1, 15))
    assert [page["last"] for page in pages] == [False] * 13 + [True]
    assert [(*page["part"].values(), page["before"], page["total"]) for page in pages[7:13]] == [
        (number, 3, test, not before, before, 2)
        for number, test in enumerate([1, 2, 0], 1)
        for before in (0, 1)
    ]
    assert [at for at, page in enumerate(pages) if page["introduction"]] == [1]
    assert "DONE" not in str(pages) and end["ending"]["code"] == "DONE"
    assert listener.rate(pages[8]["trials"][0], 2).status_code == 409
    assert [[row["listener"] for row in ratings(context, test)] for test in tests] == [["L002"] * 2] * 3
    _, person = people(context, tests[0])
    assert person | {"started_at": "", "seen_at": ""} == {
        **{"listener": "L002", "participant": "p1", "state": "finished", "approve": "1", "round": "1"},
        **{
            "reason": "finished, and passed the checks",
            "completion_code": "DONE",
            "answered": "6",
            "total": "6",
        },
        **{
            "started_at": "",
            "seen_at": "",
            "pay_advice": "approve",
            "left_out": "0",
            "order": "SMOS, CMOS, MOS",
        },
        **{"link_participant": "p1", "native": "No", "remarks": "the 1 foxes"},
    }


def test_a_run_goes_on_in_any_part_and_on_any_device_and_is_nobody_elses(client, context):
    study, smos, _ = opened(client)
    first = study.join(participant="p1").answer(limit=3)
    again, other = study.join(participant="P1"), study.join()
    (trial,) = again.page()["trials"]
    assert again.page()["part"] == {"number": 2, "total": 3, "test": 1, "begins": False}
    assert [clip[:4] for clip in again.hear(trial)] == [b"fLaC"] * 2
    assert client.get(f"{other.url}/audio/{trial['id']}/0").status_code == 404
    assert other.rate(trial, 1).status_code == 404
    assert again.rate(first[1], 5).status_code == 409  # of the part before
    assert again.rate(trial, -3).status_code == 422  # on another part's scale
    with context.db.read() as connection:
        own_code = connection.scalar(sa.text("SELECT code FROM experiments WHERE id = :id"), {"id": smos.id})
    assert smos.code is None and client.post(f"/api/v1/listen/{own_code}").status_code == 404
    assert study.call("POST", "/close").is_success
    assert again.rate(trial, 1).status_code == 410 and smos.status()["state"] == "closed"
    assert study.call("POST", "/open").is_success
    assert len(again.answer()) == 3


def test_failing_the_headphone_check_ends_the_study_and_frees_every_share(client, context):
    tests = opened(client, headphone_check=True, screen_out_code="OUT", completion_code="DONE")
    listener = tests[0].join()
    assert loads(context, tests) == [2, 2, 2]
    *pages, end = walk(listener, attentive(context, fails=["headphones"]))
    assert len(pages) == 6 and (end["ending"]["screened_out"], end["ending"]["code"]) == (True, "OUT")
    assert loads(context, tests) == [0, 0, 0]
    (person,) = people(context, tests[0])
    assert (person["state"], person["pay_advice"]) == ("screened out", "screen out")
    assert person["reason"] == "failed the headphone check, with 0 of 6 right"
    walk(tests[0].join(), attentive(context))
    assert {row["test_stopped"] for test in tests for row in ratings(context, test)} == {"1"}


def test_each_part_screens_by_itself_and_only_who_passes_all_fills_a_place(client, context):
    tests = study, smos, _ = opened(client, SHORT | {"trapping_trials": 1}, target_listeners=1)
    careless, careful = attentive(context, fails=["trap"]), attentive(context)
    listener = study.join(participant="p1")
    listener.answer(careless, limit=3)
    assert study.status()["listeners"]["active"] == 1
    assert client.post(f"/api/v1/listen/{study.code}").json()["detail"] == joining.FULL_FOR_NOW
    assert not walk(listener, careful)[-1]["ending"]["screened_out"]
    assert loads(context, tests) == [0, 2, 2]
    assert [bool(ratings(context, test)[0]["screened_out"]) for test in tests] == [True, False, False]
    walk(study.join(), careless)
    walk(study.join(), careful)
    assert client.post(f"/api/v1/listen/{study.code}").json()["detail"] == joining.FULL
    assert [(row["state"], row["pay_advice"], row["reason"]) for row in people(context, study)] == [
        ("screened out", "approve", "MOS: failed 1 of 1 trapping trials"),
        ("screened out", "may reject", "failed 1 of 1 trapping trials"),
        ("finished", "approve", "finished, and passed the checks"),
    ]
    assert smos.call("PATCH", json={"failures_allowed": 1}).is_success
    assert loads(context, tests) == [2, 6, 4]


def test_a_drop_out_frees_the_parts_to_come_and_a_slow_listener_does_not(client, context):
    tests = opened(client)
    slow, gone = tests[0].join(), tests[0].join()
    gone.answer(limit=3)
    let_an_hour_pass(context)
    slow.answer(limit=1)
    tests[0].join()
    assert loads(context, tests) == [6, 5, 4]
    assert [row["state"] for row in people(context, tests[0])] == ["active", "dropped out", "active"]
    gone.answer(limit=1)
    assert loads(context, tests) == [6, 6, 6]


def test_erasing_a_person_takes_all_their_parts(client, context):
    tests = study, smos, _ = opened(client)
    erased, kept = study.join(participant="p1"), study.join(participant="p2")
    erased.answer(limit=5), kept.answer()
    assert study.id in smos.call("DELETE", "/listeners", params={"name": "L001"}).json()["detail"]
    assert study.call("DELETE", "/listeners", params={"participant": "p1"}).status_code == 204
    with context.db.read() as connection:
        assert set(connection.scalars(sa.select(listeners.c.number).join(trials))) == {2}
    assert loads(context, tests) == [2, 2, 2]
    study.join().answer()
    assert [{row["listener"] for row in ratings(context, test)} for test in tests] == [{"L002", "L003"}] * 3


def test_a_crowd_at_once_loses_no_rating(client, context):
    tests = opened(client, SHORT | {"trapping_trials": 1}, order="balanced")

    def take(number):
        walk(tests[0].join(), attentive(context, fails=["trap"] if number % 2 else []))

    with ThreadPoolExecutor(6) as crowd:
        list(crowd.map(take, range(12)))
    assert [len(ratings(context, test)) for test in tests] == [24] * 3
    assert loads(context, tests) == [12] * 3


@on_sqlite
def test_a_plain_experiment_asks_nothing_about_parts(client):
    experiment, statements = Experiment.opened(client, **SHORT), []
    experiment.join().answer()

    def note(*call):
        if not threading.current_thread().name.startswith("Thread-"):  # those poll in the background
            statements.append(call[2])

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        listener = experiment.join()
        counts = [len(statements)]
        (trial,) = listener.page()["trials"]
        counts.append(len(statements))
        listener.rate(trial, 3)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert [b - a for a, b in pairwise([0, *counts, len(statements)])] == [9, 3, 5]


@pytest.mark.parametrize("count", range(2, 8))
def test_a_balanced_order_evens_out_places_and_neighbours(count):
    rows = count * (1 + count % 2)
    orders = [order_of_tests(Design(order="balanced"), count, number) for number in range(1, rows + 1)]
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert len(places) == count**2 and set(places.values()) == {rows // count}
    assert neighbours == dict.fromkeys(permutations(range(count), 2), rows // count)


@on_sqlite
def test_a_simulated_crowd_gives_one_table_and_analyze_gives_the_same(client, context, tmp_path):
    each, truth = {"practice_trials": 1, "max_trials": 9}, {"reference": 0.9, "alpha": 0.6, "beta": 0.2}
    questions = [{"name": "voice", "text": "Voice?"}, {"name": "accent", "text": "Accent?"}]
    parts = [
        ("similarity", each | {"scale": "1-5", "questions": questions}),
        ("cmos", {"anchor": "reference"}),
    ]
    design = each | {"order": "balanced", "metrics": ["f0_rmse"], "headphone_check": True}
    made = open_demo(context, write_folder(tmp_path / "audio", corpus()), "Paper", "mos", design, parts)
    study, rng = Experiment(client, made.id), Random(0)
    score_here(context, study)
    assert experiment_report.report(context, made.id).all_warnings() == ["There are no ratings yet."]
    for _ in range(12):
        simulate_listener(context, made, [truth] * 2, rng)
    assert set(Counter(row["order"] for row in people(context, study)).values()) == {2}

    report = experiment_report.report(context, made.id).to_dict()
    measures = [row["measure"] for row in report["measures"]]
    assert measures == ["MOS", "SMOS voice", "SMOS accent", "CMOS", "f0_rmse"]
    for measure in measures[:4]:
        means = {row["system"]: row["mean"] for row in report["results"] if row["measure"] == measure}
        assert sorted(means, key=means.get) == sorted(truth, key=truth.get), measure
    for test in made.tests:
        (tmp_path / f"{test.test_name}.csv").write_text(experiment_report.ratings_csv(context, test.id))
    (tmp_path / "scores.csv").write_text(experiment_report.scores_csv(context, made.parts[0].id))
    files = [f"{name}={tmp_path / name}.csv" for name in ("MOS", "SMOS", "CMOS")]
    outside = earmark.analyze(files, scores=tmp_path / "scores.csv").to_dict()
    for table in ("measures", "results", "result_comparisons"):
        assert report[table] == outside[table]
    of_part = experiment_report.report(context, made.parts[1].id).to_dict()
    assert [row["measure"] for row in of_part["measures"]] == ["cmos", "f0_rmse"]


@on_sqlite
def test_a_part_without_ratings_is_left_out_of_the_table_and_the_preview_has_all(client, context):
    study, smos, _ = opened(client)
    study.join().answer(limit=4)
    report = experiment_report.report(context, study.id).to_dict()
    assert [row["measure"] for row in report["measures"]] == ["MOS", "SMOS"]
    assert "There are no ratings yet for CMOS." in report["notes"]
    *pages, _ = study.call("GET", "/preview").json()
    assert [page["part"]["test"] for page in pages] == [0, 0, 1, 1, 2, 2]
    assert [page["part"] for page in smos.call("GET", "/preview").json()] == [None] * 3
