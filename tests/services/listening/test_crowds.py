from datetime import timedelta

import sqlalchemy as sa

from earmark.errors import BadInput, NotFound
from earmark.services.listening.answering import Given, save_ratings
from earmark.services.listening.fetching import ClipWanted, PageWanted, current_pages, find_clips
from earmark.services.listening.joining import Link, join_all
from earmark.storage.schema import items, listeners, now
from tests.support.answering import attentive, opened

PROLIFIC = {"PROLIFIC_PID": "5f3a", "STUDY_ID": "s1", "SESSION_ID": "x9", "email": "not@kept.org"}
COMMENT = "clear & natural, a+b@x.org, 好"


def test_a_participant_has_one_run_on_any_device_and_gets_back_to_prolific(client):
    experiment = opened(client, "mos", max_trials=3, practice_trials=0, completion_code="C0 DE&")
    phone = experiment.join(**PROLIFIC)
    phone.answer(limit=1)
    laptop = experiment.join(prolific_pid="5f3a")
    assert laptop.page() == phone.page()
    assert phone.page()["ending"] is None
    assert len(laptop.answer()) == 2
    experiment.call("POST", "/close")
    assert client.get(f"/listen/{experiment.code}", params=PROLIFIC).status_code == 200
    assert experiment.join(**PROLIFIC).page()["ending"] == {
        "screened_out": False,
        "code": "C0 DE&",
        "url": "https://app.prolific.com/submissions/complete?cc=C0%20DE%26",
        "note": None,
    }
    (row,) = experiment.table("listeners")
    assert [row[c] for c in ("participant", "approve", "link_STUDY_ID", "answered")] == [
        "5f3a",
        "1",
        "s1",
        "3",
    ]
    assert "not@kept.org" not in str(row)
    assert "5f3a" not in experiment.call("GET", "/ratings.csv").text


def test_other_platforms_get_a_code_of_their_own_and_a_link_without_an_id_takes_no_slot(client):
    experiment = opened(
        client, "mos", max_trials=3, participant_parameters=["workerId", "uid"], require_participant=True
    )
    for query, status in (
        ({}, 422),
        ({"uid": "{{%UID%}}"}, 422),
        ({"uid": "a\0b"}, 422),
    ):
        assert client.post(f"/api/v1/listen/{experiment.code}", params=query).status_code == status
        assert client.get(f"/listen/{experiment.code}", params=query).status_code == status
    assert experiment.status()["listeners"]["total"] == 0
    workers = [experiment.join(workerId="W1"), experiment.join(uid="W2")]
    for worker in workers:
        worker.answer()
    codes = [worker.page()["ending"]["code"] for worker in workers]
    assert codes == [row["completion_code"] for row in experiment.table("listeners")]
    assert codes[0] != codes[1]


def test_those_who_arrive_together_are_balanced_and_one_mistake_fails_no_other(client, context):
    experiment = opened(client, "mos", max_trials=6, practice_trials=0)
    queries = [{"participant": "twice"}, {"participant": "\0"}, {}, {"participant": "twice"}, {}]
    links = [Link("nope", {}), *(Link(experiment.code, query) for query in queries)]
    unknown, first, bad, other, again, _ = join_all(context, links)
    assert (type(unknown), type(bad), first) == (NotFound, BadInput, again)
    with context.db.read() as connection:
        assert list(connection.scalars(sa.select(items.c.load))) == [1] * 18
    page, refused = current_pages(context, [PageWanted(token, "{}/{}".format) for token in (first, "x")])
    trial = page.trials[0].id
    given = [Given(other, trial, 1), Given(first, trial, 2), Given(first, trial, 9), Given(first, trial, 3)]
    refusals = [refused, *save_ratings(context, given)]
    assert [own and type(own) for own in refusals] == [NotFound, NotFound, None, BadInput, None]
    assert [(row["rating"], row["finished"]) for row in experiment.table("ratings")] == [("3", "0")]
    assert [type(own) for own in find_clips(context, [ClipWanted(other, trial, 0)])] == [NotFound]


def test_the_target_counts_those_who_finished_and_passed(client, context):
    experiment = opened(client, "mos", max_trials=3, gold_trials=1, target_listeners=1)
    slow = experiment.join()
    with context.db.write() as connection:
        connection.execute(listeners.update().values(seen_at=now() - timedelta(hours=1)))
    experiment.join().answer(attentive(context, ["gold"]))
    experiment.join().answer(attentive(context))
    refused = client.post(f"/api/v1/listen/{experiment.code}")
    assert (refused.status_code, "all the listeners" in refused.text) == (410, True)
    assert len(slow.answer(attentive(context))) == 6


def test_questions_before_and_after_and_comments_come_back_unchanged(client):
    before = [
        {"name": "native", "text": "Native?", "options": ["Yes", "No"]},
        {"name": "age", "text": "Age", "numeric": True, "optional": True},
    ]
    after = [{"name": "state", "text": "Anything else?"}]
    experiment = opened(
        client, "mos", max_trials=3, practice_trials=0, before=before, after=after, comments=True
    )
    listener = experiment.join()
    native, age = listener.page()["trials"]
    assert [
        listener.rate(*given).status_code for given in ((native, ""), (age, "x"), (native, "No"), (age, 31))
    ] == [422, 422, 200, 200]
    (trial,) = listener.page()["trials"]
    listener.rate(trial, 4, seconds=3)
    assert listener.rate(trial, 4, comment=COMMENT).status_code == 200
    listener.answer(limit=2)
    assert {row["finished"] for row in experiment.table("ratings")} == {"0"}
    listener.answer(lambda _: f'{COMMENT}\n"two"; lines')
    first = experiment.table("ratings")[0]
    assert (first["comment"], first["seconds"], first["finished"]) == (COMMENT, "3.0", "1")
    (row,) = experiment.table("listeners")
    assert [row[c] for c in ("native", "age", "state", "state_answer")] == [
        "No",
        "31",
        "finished",
        f'{COMMENT}\n"two"; lines',
    ]
    assert experiment.report()["n_ratings"] == 3
