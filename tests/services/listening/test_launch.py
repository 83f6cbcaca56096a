"""Many who join at once, and long work that is done in steps."""

from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from random import Random

import pytest
import sqlalchemy as sa

from earmark.errors import Closed, Conflict
from earmark.services import startup
from earmark.services.archives import backups, exporting, importing
from earmark.services.core import hiding
from earmark.services.listening import joining, screening
from earmark.services.listening.joining import Link, join_all
from earmark.services.listening.live import ByRevision
from earmark.services.listening.stock import Stock
from earmark.storage.schema import experiments, items, listeners, now, trials
from tests.support.answering import opened
from tests.support.api import AUTH, Experiment

KEY = {"idempotency-key": "0123456789abcdef"}


def column(context, which):
    with context.db.read() as connection:
        return list(connection.scalars(sa.select(which)))


def let_time_pass(context, minutes):
    with context.db.write() as connection:
        connection.execute(listeners.update().values(seen_at=now() - timedelta(minutes=minutes)))


def test_places_are_held_by_those_under_way_until_they_drop_out(client, context):
    experiment = opened(client, "mos", max_trials=3, practice_trials=0, target_listeners=10)
    outcomes = join_all(context, [Link(experiment.code, {})] * 100)
    assert [type(own) for own in outcomes] == [str] * 10 + [Closed] * 90
    assert str(outcomes[10]) == joining.FULL_FOR_NOW
    let_time_pass(context, 29)
    assert joining.FULL_FOR_NOW in client.get(f"/listen/{experiment.code}").text
    let_time_pass(context, 31)
    assert client.get(f"/listen/{experiment.code}").status_code == 200
    assert experiment.call("PATCH", json={"target_listeners": 1}).is_success
    experiment.join().answer()
    refused = client.post(f"/api/v1/listen/{experiment.code}")
    assert (refused.status_code, refused.json()["detail"]) == (410, joining.FULL)


def test_a_repeated_key_makes_one_listener_even_when_the_test_is_full(client, context):
    experiment = opened(client, "mos", target_listeners=2)
    first, again = (client.post(f"/api/v1/listen/{experiment.code}", headers=KEY).json() for _ in range(2))
    twice = join_all(context, [Link(experiment.code, {}, "another key, also long")] * 2)
    assert first == again == client.post(f"/api/v1/listen/{experiment.code}", headers=KEY).json()
    assert twice[0] == twice[1] != first["token"]
    assert len(column(context, listeners.c.id)) == 2


def test_ids_that_arrive_together_in_two_letter_cases_are_one_person(client, context):
    experiment = opened(client, "mos")
    tokens = join_all(context, [Link(experiment.code, {"participant": id}) for id in ("Ab", "aB")])
    tokens += join_all(context, [Link(experiment.code, {"participant": "AB"})])
    assert len(set(tokens)) == 1 and column(context, listeners.c.participant) == ["Ab"]


def test_two_processes_keep_coverage_even_through_drop_outs_and_failures(client, context, monkeypatch):
    experiment = opened(client, "mos", max_trials=3, practice_trials=0)
    processes, rng = [ByRevision(Stock, most=1) for _ in range(2)], Random(1)

    def join():
        monkeypatch.setattr(joining, "stock_of", rng.choice(processes))
        return experiment.join()

    for _ in range(4):
        join()
    let_time_pass(context, 31)
    for _ in range(18):
        with monkeypatch.context() as patch, pytest.raises(OSError):
            patch.setattr(joining.queries, "insert_trials", lambda *_: open("/"))  # noqa: PTH123, SIM115
            joining.join(context, experiment.code)
        join()
        loads = column(context, items.c.load)
        assert max(loads) - min(loads) <= 1
    assert loads == [3] * 18


@pytest.mark.parametrize("method", ["intonation", "preference"])
def test_a_join_reads_neither_scores_nor_stimuli_nor_all_items(client, context, method):
    experiment, statements = opened(client, method), []
    experiment.join()
    sa.event.listen(sa.Engine, "before_cursor_execute", note := lambda *call: statements.append(call[2]))
    try:
        joining.join(context, experiment.code)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert not [own for own in statements if "scores" in own or "stimuli" in own]
    of_items = [own for own in statements if "FROM items" in own]
    assert of_items and all("items.change >" in own or "max(items.change)" in own for own in of_items)


@pytest.fixture
def archive(client, context, tmp_path):
    experiment = opened(client, "mos", max_trials=3, practice_trials=0)
    experiment.join().answer()
    exporting.export_experiment(context, experiment.id, tmp_path / "export.zip")
    experiment.call("DELETE", params={"confirm": True}).raise_for_status()
    return tmp_path / "export.zip"


def after_each_step(context, monkeypatch, action):
    step = context.db.write_step

    @contextmanager
    def watched():
        with step() as connection:
            yield connection
        action()

    monkeypatch.setattr(context.db, "write_step", watched)


def test_an_import_shows_only_when_it_is_whole(client, context, archive, monkeypatch, tmp_path):
    seen = []

    def look():
        startup.resume(context)
        (hidden,) = column(context, experiments.c.id)
        listed, own = (client.get(f"/api/v1/experiments{path}", headers=AUTH) for path in ("", f"/{hidden}"))
        backup = backups.back_up(context, tmp_path / f"{len(seen)}.zip")
        seen.append((listed.json(), own.status_code, backup.experiments))

    after_each_step(context, monkeypatch, look)
    new_id = importing.import_experiment(context, archive, "export.zip")
    assert len(seen) >= 5 and seen == [([], 404, 0)] * len(seen)
    assert Experiment(client, new_id).status()["n_ratings"] == 3


def test_an_import_that_fails_or_is_killed_leaves_nothing(context, archive, monkeypatch):
    def fail(*_):
        raise Conflict("at the last step")

    monkeypatch.setattr(hiding, "show", fail)
    with pytest.raises(Conflict, match="last step"):
        importing.import_experiment(context, archive, "export.zip")
    assert column(context, experiments.c.id) == []
    with monkeypatch.context() as killed, pytest.raises(Conflict, match="last step"):
        killed.setattr(hiding, "condemn", lambda *_: None)
        importing.import_experiment(context, archive, "export.zip")
    assert column(context, trials.c.id)
    monkeypatch.setattr("earmark.services.core.queries.now", lambda: now() + hiding.GRACE)
    startup.resume(context)
    assert column(context, experiments.c.id) == column(context, trials.c.id) == []


def test_a_deletion_takes_all_the_steps_that_it_needs(client, context, monkeypatch):
    monkeypatch.setattr(hiding, "_ROWS_A_STEP", {listeners: 2, items: 5})
    kept, experiment = (opened(client, "mos", max_trials=3) for _ in range(2))
    join_all(context, [Link(own.code, {}) for own in (kept, *[experiment] * 5)])
    left = []
    after_each_step(context, monkeypatch, lambda: left.append(len(column(context, listeners.c.id))))
    assert experiment.call("DELETE").status_code == 204
    assert left[:3] == [4, 2, 1]
    assert Counter(column(context, items.c.experiment_id)) == {kept.id: 18}


def test_a_review_that_was_cut_short_is_taken_up_again(client, context, monkeypatch):
    monkeypatch.setattr(screening, "_REVIEWS_A_STEP", 1)
    experiment = opened(client, "mos", max_trials=9, practice_trials=0)
    for choose in (lambda _: 3, lambda trial: 1 + trial["id"] % 5, lambda _: 2):
        experiment.join().answer(choose)
    with monkeypatch.context() as killed:
        killed.setattr(screening, "review_due", lambda *_: None)
        assert experiment.call("PATCH", json={"flag_same": True}).json()["listeners"]["finished"] == 3
    startup.resume(context)
    assert [row["state"] for row in experiment.table("listeners")] == [
        "screened out",
        "finished",
        "screened out",
    ]
    assert sum(column(context, items.c.load)) == 9
    assert not any(column(context, listeners.c.review_due))
