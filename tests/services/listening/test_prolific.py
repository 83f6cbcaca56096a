"""Prolific's rules: whom to pay, one run for each participant, and what is said before consent."""

import html
import json
import re
from datetime import timedelta

import pytest

from earmark.services.listening import joining, live
from earmark.services.listening.joining import Link, join_all
from earmark.storage.schema import listeners, now
from tests.support.answering import attentive, opened, stored
from tests.support.api import Experiment

on_sqlite = pytest.mark.parametrize("database_url", [None])
SHORT = {"max_trials": 3, "practice_trials": 0}


def verdicts(experiment):
    return [(row["approve"], row["pay_advice"], row["left_out"]) for row in experiment.table("listeners")]


def failing(context, *, traps=0, gold=0):
    left = {"trap": traps, "gold": gold}

    def choose(trial):
        kind = stored(context, trial).kind
        left[kind] = left.get(kind, 0) - 1
        return attentive(context, [kind] if left[kind] >= 0 else [])(trial)

    return choose


def setup_of(experiment, **query):
    page = experiment.client.get(f"/listen/{experiment.code}", params=query).text
    return json.loads(html.unescape(re.search("data-setup='([^']*)'", page)[1]))


def ids(experiment):
    return [row["participant"] for row in experiment.table("listeners")]


def with_ids_that_differ_in_case(client, context):
    """As 0.1.0 could store them."""
    experiment = opened(client, "mos", **SHORT)
    experiment.join(participant="abc").answer(limit=1)
    experiment.join(participant="other").answer(limit=2)
    with context.db.write() as connection:
        second = listeners.update().where(listeners.c.participant == "other")
        connection.execute(second.values(participant="ABC", participant_key="abc"))
    return experiment


def test_only_two_failed_traps_allow_a_rejection_though_any_failure_leaves_the_analysis(client, context):
    experiment = opened(client, "mos", gold_trials=2, trapping_trials=3, **SHORT)
    for failures in ({}, {"traps": 1}, {"gold": 2}, {"traps": 1, "gold": 2}, {"traps": 2}):
        experiment.join().answer(failing(context, **failures))
    paid = ("1", "approve", "1")
    assert verdicts(experiment) == [("1", "approve", "0"), paid, paid, paid, ("0", "may reject", "1")]
    assert [own["included"] for own in experiment.report()["listeners"]] == [True] + [False] * 4
    experiment.call("PATCH", json={"failures_allowed": 2})
    assert verdicts(experiment)[3:] == [paid, ("1", "approve", "0")]


@on_sqlite
def test_haste_and_monotony_are_no_reasons_to_reject(client):
    experiment = opened(client, "mos", max_trials=9, practice_trials=0, flag_fast=True, flag_same=True)
    listener = experiment.join()
    while not (page := listener.page())["done"]:
        listener.rate(page["trials"][0], 3, seconds=0)
    assert verdicts(experiment) == [("1", "approve", "1")]


@on_sqlite
def test_a_break_and_a_failed_headphone_check_are_no_rejections(client, context):
    experiment = opened(client, "mos", headphone_check=True, completion_code="DONE", **SHORT)
    resting, loud = experiment.join(PROLIFIC_PID="p1"), experiment.join(PROLIFIC_PID="p2")
    resting.answer(attentive(context), limit=7)
    loud.answer(attentive(context, ["headphones"]))
    with context.db.write() as connection:
        connection.execute(listeners.update().values(seen_at=now() - timedelta(hours=1)))
    assert verdicts(experiment) == [("", "unfinished", "0"), ("", "screen out", "1")]
    assert loud.page()["ending"]["url"] == "https://app.prolific.com/submissions"
    resting.answer(attentive(context))
    assert verdicts(experiment)[0] == ("1", "approve", "0")


@pytest.mark.parametrize(("first", "again"), [("5f3a", "5F3A"), ("JÖRG", "jörg")])
def test_another_letter_case_resumes_the_run_and_cuts_off_no_device(client, first, again):
    experiment = opened(client, "mos", **SHORT)
    phone = experiment.join(participant=first)
    phone.answer(limit=1)
    assert len(experiment.join(participant=again).answer()) == 2
    assert phone.page()["done"]
    assert ids(experiment) == [first] == [setup_of(experiment, participant=again)["participant"]]
    assert experiment.call("DELETE", "/listeners", params={"participant": again}).status_code == 204
    assert ids(experiment) == []


def test_two_spellings_that_arrive_together_get_one_run(client, context):
    experiment = opened(client, "mos", **SHORT)
    first, second = join_all(context, [Link(experiment.code, {"participant": id}) for id in ("ab", "AB")])
    assert (first, ids(experiment)) == (second, ["ab"])


def test_stored_runs_that_differ_in_letter_case_never_merge(client, context):
    experiment = with_ids_that_differ_in_case(client, context)
    assert [len(experiment.join(participant=id).answer()) for id in ("ABC", "abc")] == [1, 2]
    assert client.post(f"/api/v1/listen/{experiment.code}?participant=Abc").status_code == 409
    assert ids(experiment) == ["abc", "ABC"]


def test_erasing_takes_the_exact_id_and_never_its_twin_even_when_repeated(client, context):
    experiment = with_ids_that_differ_in_case(client, context)
    calls = (
        experiment.call("DELETE", "/listeners", params={"participant": id}) for id in ("Abc", "ABC", "ABC")
    )
    assert [call.status_code for call in calls] == [409, 204, 404]
    assert len(experiment.join(participant="ABC").answer()) == 3
    assert len(experiment.join(participant="abc").answer()) == 2


@on_sqlite
def test_a_listeners_name_wins_over_an_id_in_another_letter_case(client):
    experiment = opened(client, "mos", **SHORT)
    for id in ("l002", "p2"):
        experiment.join(participant=id)
    assert experiment.call("DELETE", "/listeners", params={"listener": "L002"}).status_code == 204
    assert ids(experiment) == ["l002"]


@on_sqlite
def test_a_newcomer_is_told_before_consent_and_a_participant_still_gets_in(client):
    experiment = opened(client, "mos", target_listeners=1, thanks="Danke schön", **SHORT)

    def refusals():
        return [setup_of(experiment, **link)["refusal"] for link in ({"PROLIFIC_PID": "new"}, {}, known)]

    known = {"PROLIFIC_PID": "P1"}
    assert refusals() == [None] * 3
    first = experiment.join(PROLIFIC_PID="p1")
    assert refusals() == [joining.FULL_FOR_NOW, joining.FULL_FOR_NOW, None]
    first.answer()
    assert refusals() == [joining.FULL, joining.FULL, None]
    experiment.call("POST", "/close")
    assert refusals() == [live.CLOSED, live.CLOSED, None]
    assert [setup_of(experiment, **link)["returning"] for link in (known, {})] == [True, False]
    assert "Danke schön" in client.get(f"/listen/{experiment.code}").text
    assert ids(experiment) == ["p1"]


@on_sqlite
def test_a_draft_keeps_its_words_and_no_page_holds_the_completion_code(client):
    draft = Experiment.draft(client, instructions="Secret plan")
    assert "Secret plan" not in client.get(f"/listen/{draft.code}?participant=p").text
    url = "https://app.prolific.com/submissions/complete?cc="
    experiment = opened(client, "mos", completion_url=url + "C1DONE", no_consent_code="C1NO")
    assert "C1DONE" not in client.get(f"/listen/{experiment.code}?PROLIFIC_PID=p").text
    assert setup_of(experiment, PROLIFIC_PID="p")["declined"]["url"] == url + "C1NO"


@on_sqlite
def test_a_preview_shows_the_pasted_code_and_sends_nobody_to_prolific(client):
    url = "https://app.prolific.com/submissions/complete?cc=C1DONE"
    end = opened(client, "mos", completion_url=url, **SHORT).call("GET", "/preview").json()[-1]["ending"]
    assert (end["code"], end["url"]) == ("C1DONE", None)
