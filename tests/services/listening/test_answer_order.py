"""The last answer given stays, and a page stays open until the listener has left it."""

from itertools import permutations

from tests.support.answering import opened, stored


def page_after(listener, left):
    return listener.client.get(f"{listener.url}/page", params={"left": left}).json()


def test_the_last_answer_wins_in_every_order_of_arrival(client, context):
    experiment = opened(client, "mos", utterances=1, practice_trials=0)
    for arrivals in permutations([(1, 3), (2, 5), (3, 3)]):  # the last goes back to the first
        listener = experiment.join()
        page = page_after(listener, 0)
        (trial,), latest = page["trials"], 0
        for later, rating in arrivals:
            reply = listener.rate(trial, rating, sequence=page["sequence"] + later)
            assert reply.status_code == (200 if later > latest else 409)
            latest = max(latest, later)
        assert listener.rate(trial, 3, sequence=page["sequence"] + 3).json() == {"saved": True}  # a repeat
        assert stored(context, trial).rating == 3


def test_a_call_without_a_sequence_counts_as_given_when_it_arrives(client, context):
    listener = opened(client, "mos", utterances=1, practice_trials=0).join()
    page = page_after(listener, 0)
    (trial,) = page["trials"]
    listener.rate(trial, 1, sequence=page["sequence"] + 10**9)
    assert listener.rate(trial, 2).json() == {"saved": True}
    assert listener.rate(trial, 4, sequence=page["sequence"] - 1).status_code == 409
    assert stored(context, trial).rating == 2


def test_an_answered_page_stays_until_it_is_left_and_only_then_is_the_run_sealed(client):
    listener = opened(client, "mos", ("alpha",), 2, practice_trials=0).join()
    for number in (1, 2):
        (trial,) = page_after(listener, number - 1)["trials"]
        listener.rate(trial, 4, plays=[3], seconds=7.5)
        again = page_after(listener, 0)
        assert again["number"] == number
        assert [(own["rating"], own["plays"], own["seconds"]) for own in again["trials"]] == [(4, [3], 7.5)]
        assert listener.rate(trial, 5).status_code == 200
    assert page_after(listener, 2)["done"] and page_after(listener, 0)["done"]
    assert listener.rate(trial, 5).status_code == 409


def test_closing_the_test_ends_a_run_that_lacks_only_its_finish(client):
    experiment = opened(client, "mos", ("alpha",), 1, practice_trials=0)
    listener = experiment.join()
    listener.rate(listener.page()["trials"][0], 4)
    experiment.call("POST", "/close")
    assert page_after(listener, 0)["done"]
