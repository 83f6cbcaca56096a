"""A participant's id does not open the answers that they have given."""

import sqlalchemy as sa

from earmark.services.listening.answering import seal_runs
from earmark.storage.schema import listeners
from tests.support.answering import attentive, opened

AGE = [{"name": "age", "text": "Age", "numeric": True}]


def replies(listener, trial, values, **more):
    return {(reply.status_code, reply.text) for reply in (listener.rate(trial, v, **more) for v in values)}


def refused_alike(listener, trial, values):
    found = replies(listener, trial, values) | replies(listener, trial, values, comment="theirs")
    return [status for status, _ in found] == [409]


def test_the_last_answer_can_change_until_the_page_says_done(client):
    experiment = opened(client, "mos", ("alpha",), 1, practice_trials=0)
    listener = experiment.join(participant="ann")
    (trial,) = listener.page()["trials"]
    assert [listener.rate(trial, value, comment="mine").status_code for value in (2, 2, 4)] == [200] * 3
    ending = listener.page()
    assert ending["done"]
    another = experiment.join(participant="ann")
    assert refused_alike(another, trial, [1, 2, 3, 4, 5, 99, "x", None])
    assert another.page() == ending
    assert [(row["rating"], row["comment"]) for row in experiment.table("ratings")] == [("4", "mine")]
    experiment.call("POST", "/close")
    assert refused_alike(another, trial, [3, 4])


def test_an_earlier_page_tells_nothing_and_the_run_goes_on_elsewhere(client):
    experiment = opened(client, "mos", utterances=1, practice_trials=0, before=AGE)
    phone = experiment.join(participant="ann")
    age, _ = phone.answer(lambda trial: 5 if trial["choices"] else 31, limit=2)
    laptop = experiment.join(participant="ann")
    assert refused_alike(laptop, age, [30, 31, 32, "old"])
    assert len(laptop.answer()) == 2
    assert [(row["age"], row["state"]) for row in experiment.table("listeners")] == [("31", "finished")]


def test_closing_the_test_does_not_let_the_open_page_be_read(client):
    experiment = opened(client, "mos", utterances=1, before=AGE)
    listener = experiment.join()
    (age,) = listener.answer(lambda _: 31, limit=1)
    experiment.call("POST", "/close")
    assert [status for status, _ in replies(listener, age, [30, 31])] == [410]


def test_one_who_was_shown_the_door_cannot_guess_their_way_back_in(client, context):
    experiment = opened(client, "mos", utterances=1, headphone_check=True)
    listener = experiment.join()
    *_, last = listener.answer(attentive(context, fails={"headphones"}))
    assert refused_alike(listener, last, last["choices"])
    assert listener.page()["ending"]["screened_out"]


def test_a_run_that_is_open_again_is_not_sealed(client, context):
    """Between reading a page and sealing its run, a changed answer may pass the headphone check."""
    listener = opened(client, "mos", utterances=1, practice_trials=0).join()
    listener.answer(limit=1)
    seal_runs(context, [listener.url.rpartition("/")[2], "nobody"])
    assert len(listener.answer()) == 2
    with context.db.read() as connection:
        assert connection.scalar(sa.select(listeners.c.sealed))


def test_showing_the_ending_again_writes_nothing(client, context, monkeypatch):
    listener = opened(client, "mos", utterances=1).join()
    listener.answer()
    monkeypatch.setattr(context.db, "write", None)
    assert listener.page()["done"]
