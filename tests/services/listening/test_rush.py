"""What keeps answers and clips quick while a crowd joins."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from earmark.services.listening import clips, joining, preparing
from earmark.services.listening.answering import Given, save_ratings
from earmark.storage.schema import items, listeners, now, trials
from tests.support.answering import opened
from tests.support.api import wait_for


def encoded(context):
    return list((context.settings.data / "playback").rglob("*.flac"))


@pytest.mark.parametrize("method", ["mos", "mushra"])
def test_no_listener_waits_for_a_clip_to_be_encoded(install, monkeypatch, method):
    site = install("data")
    experiment = opened(site.client, method)
    preparing.prepare(site.context, experiment.id, threading.Event())
    monkeypatch.setattr(clips, "render_clip", None)
    urls = [button["url"] for trial in experiment.join().page()["trials"] for button in trial["audio"]]
    assert urls and all(site.client.get(url).content.startswith(b"fLaC") for url in urls)


def test_a_test_that_opens_is_noticed(install, monkeypatch):
    monkeypatch.setattr(preparing, "_POLL_SECONDS", 0.01)
    site = install("data")
    with preparing.preparing(site.context):
        opened(site.client, "mos")
        wait_for(lambda: len(encoded(site.context)) == 18)


def test_audio_that_is_deleted_while_it_is_encoded_leaves_no_copy(install, monkeypatch):
    site, render = install("data"), clips.render_clip
    experiment, stop = opened(site.client, "mos"), threading.Event()

    def render_then_delete(*arguments):
        render(*arguments)
        experiment.call("DELETE", params={"confirm": True}).raise_for_status()
        stop.set()

    monkeypatch.setattr(clips, "render_clip", render_then_delete)
    preparing.prepare(site.context, experiment.id, stop)
    assert encoded(site.context) == []


def test_on_postgresql_an_answer_does_not_wait_for_a_join(install, monkeypatch):
    site = install("data", "postgresql")
    experiment = opened(site.client, "mos", practice_trials=0)
    first, insert, saved = experiment.join(), joining.queries.insert_trials, []
    answer = Given(first.url.rpartition("/")[2], first.page()["trials"][0]["id"], 4)

    def insert_and_save(*arguments):
        insert(*arguments)
        saved.extend(thread.submit(save_ratings, site.context, [answer]).result(timeout=30))

    monkeypatch.setattr(joining.queries, "insert_trials", insert_and_save)
    with ThreadPoolExecutor(1) as thread:
        joining.join(site.context, experiment.code)
    assert saved == [None]


def test_the_totals_hold_while_drop_outs_return_and_others_join(client, context):
    experiment = opened(client, "mos", max_trials=3, practice_trials=0)
    early = [experiment.join() for _ in range(30)]
    answers = [
        Given(listener.url.rpartition("/")[2], listener.page()["trials"][0]["id"], 4) for listener in early
    ]
    with context.db.write() as connection:
        connection.execute(listeners.update().values(seen_at=now().replace(year=2000)))
    with ThreadPoolExecutor(2) as threads:
        saves = threads.submit(lambda: [save_ratings(context, [answer]) for answer in answers])
        joins = threads.submit(lambda: [joining.join(context, experiment.code) for _ in range(30)])
    assert saves.result() == [[None]] * 30 and len(joins.result()) == 30
    handed_out = sa.select(trials.c.item_id, sa.func.count()).where(trials.c.kind == "scored")
    with context.db.read() as connection:
        loads = dict(connection.execute(sa.select(items.c.id, items.c.load)).all())
        assert loads == dict(connection.execute(handed_out.group_by(trials.c.item_id)).all())
    joining.join(context, experiment.code)
    stock = joining.stock_of._kept[context.db.url, experiment.id][1]
    assert sum(stock._pool.sentence_loads.values()) == 61 * 3


def test_a_read_keeps_postgresqls_prepared_statements(install):
    db = install("data", "postgresql").context.db
    for _ in range(10):
        with db.read() as connection:
            prepared = connection.scalar(sa.text("SELECT count(*) FROM pg_prepared_statements"))
    assert prepared > 0


def test_after_a_pilot_postgresql_still_finds_a_listener_by_index(install):
    site = install("data", "postgresql")
    opened(site.client, "mos").join().answer()
    with site.context.db.write() as connection:
        connection.exec_driver_sql("ANALYZE")
    with site.context.db.read() as connection:
        plan = connection.exec_driver_sql("EXPLAIN SELECT * FROM trials WHERE listener_id = 1").scalar()
    assert "Seq Scan" not in plan
