"""Simulated listeners who vote by a known order of the systems, which only the database can tell them."""

from collections import Counter

from earmark.services.listening.answering import Given, save_ratings
from earmark.services.listening.joining import hash_token
from earmark.services.listening.queries.pool import trials_to_answer


def _trials(context, test, listener):
    with context.db.read() as connection:
        return trials_to_answer(connection, test.id, hash_token(_token(listener)))


def _token(listener):
    return listener.url.rpartition("/")[2]


def pairs_of(context, test, listener):
    """How often they were given each pair, in the order of its sides."""
    scored = (row for row in _trials(context, test, listener) if row.kind == "scored" and not row.part)
    return Counter(tuple(clip["system"] for clip in row.clips) for row in scored)


def by_order(*best_first):
    return lambda a, b: "a" if best_first.index(a) < best_first.index(b) else "b"


def vote(context, test, listener, choose, *, limit=None, careless=False):
    """`choose` takes the systems that a trial plays. A careless listener fails the checks."""
    answers = []
    for row in [row for row in _trials(context, test, listener) if row.rating is None][:limit]:
        if row.expected:
            wrong = "b" if row.expected[0] == "a" else "a"
            answer = wrong if careless else row.expected[0]
        else:
            answer = choose(*(clip["system"] for clip in row.clips))
        answers.append(Given(_token(listener), row.id, answer))
    assert not any(save_ratings(context, answers))
    return listener


def take(context, test, choose, **how):
    """A new listener, from joining to the last page."""
    listener = vote(context, test, test.join(), choose, **how)
    assert listener.page()["done"]
    return listener
