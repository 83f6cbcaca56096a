"""Erasing removes the right person, and their bytes leave the disk."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from benchmarks.rig.cluster import Cluster
from earmark.services.core import erasure
from earmark.services.listening.joining import Link, join_all
from earmark.services.results import listener_review
from earmark.storage import scrubbing
from earmark.storage.files import scratch
from earmark.storage.schema import items, listeners, now, scores, stimuli, trials, users
from tests.support.accounts import on_sqlite
from tests.support.answering import opened
from tests.support.api import AUTH, Experiment, wait_for
from tests.support.fixtures import require_program
from tests.support.processes import Server, earmark, environment
from tests.support.sounds import corpus

ID, COMMENT, ANSWER, STUDY = SECRETS = (
    "erase-me-7731",
    "my-secret-words",
    "tinnitus-since-1999",
    "study-5512",
)
KEPT = "stays-4410"


@pytest.fixture(scope="module")
def cluster():
    """One of our own, whose files can be searched."""
    debian = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    require_program("initdb", "postgresql", os.pathsep.join([os.environ["PATH"], *debian]))
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o711)
        with Cluster(folder / "cluster", folder) as running:
            admin = sa.create_engine(
                sa.make_url(running.url).set(drivername="postgresql+psycopg"),
                isolation_level="AUTOCOMMIT",
                poolclass=sa.NullPool,
            )
            with admin.connect() as connection:
                connection.exec_driver_sql("CREATE ROLE lab LOGIN")  # no superuser
                yield SimpleNamespace(admin=connection, url=admin.url, tables=folder / "cluster/base")


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    if request.param == "sqlite":
        yield None
        return
    cluster = request.getfixturevalue("cluster")
    cluster.admin.exec_driver_sql("CREATE DATABASE lab OWNER lab")
    yield cluster.url.set(username="lab", database="lab").render_as_string()
    cluster.admin.exec_driver_sql("DROP DATABASE lab WITH (FORCE)")


@pytest.fixture
def on_disk(request, tmp_path, database_url):
    """Gives the words that are in the data folder's bytes, or in PostgreSQL's tables and indexes."""

    def search(*words):
        folders = [tmp_path / "data"]
        if database_url:
            cluster = request.getfixturevalue("cluster")
            cluster.admin.exec_driver_sql("CHECKPOINT")
            folders.append(cluster.tables)
        # In another process: closing a file here would drop this one's locks on it.
        command = ["grep", "-rahosF", *(f"-e{word}" for word in words), *folders]
        return set(subprocess.run(command, capture_output=True, text=True).stdout.split())

    return search


def with_two_listeners(client):
    after = [{"name": "hearing", "text": "Hearing?"}]
    experiment = opened(client, "mos", utterances=2, max_trials=3, practice_trials=0, after=after)
    experiment.join(participant=KEPT).answer()
    listener = experiment.join(participant=ID, STUDY_ID=STUDY)
    listener.rate(listener.page()["trials"][0], 3, comment=COMMENT)
    listener.answer(lambda trial: 3 if trial["choices"] else ANSWER)
    return experiment, listener


def erase(experiment, **who):
    return experiment.call("DELETE", "/listeners", params=who)


def delete(experiment):
    assert experiment.call("DELETE", params={"confirm": True}).status_code == 204


def left(experiment):
    return [(row["listener"], row["participant"]) for row in experiment.table("listeners")]


def settle(context):
    wait_for(lambda: not erasure.is_pending(context), 30)


@contextmanager
def downloading(context, table=listeners):
    with context.db.read() as connection:
        connection.execute(sa.select(table)).all()
        yield connection


@pytest.mark.parametrize(("key", "stays"), [("name", ("L002", "L001")), ("participant", ("L001", "ann"))])
def test_a_word_that_matches_two_people_erases_neither(client, key, stays):
    experiment = opened(client, "mos", utterances=1)
    experiment.join(participant="ann"), experiment.join(participant="L001")
    refused = erase(experiment, listener="L001")
    assert refused.status_code == 409
    assert "?name=L001 or ?participant=L001" in refused.json()["detail"]
    assert len(left(experiment)) == 2
    assert [erase(experiment, **{key: "L001"}).status_code for _ in range(2)] == [204, 404]
    assert left(experiment) == [stays]


def test_a_repeated_call_does_not_go_on_to_another_person(client):
    experiment = opened(client, "mos", utterances=1)
    experiment.join()
    assert erase(experiment, listener="L001").status_code == 204
    experiment.join(participant="L001")
    assert erase(experiment, listener="L001").status_code == 409
    assert left(experiment) == [("L002", "L001")]


def test_a_call_names_one_person_of_this_experiment(client):
    experiment, other = (opened(client, "mos", utterances=1) for _ in range(2))
    experiment.join(participant="L001"), experiment.join(), other.join(participant="bo")
    for query, status in [
        ("", 422),
        ("name=L001&name=L002", 422),
        ("name=L002&participant=L001", 422),
        ("participant=L002", 404),
        ("participant=", 404),
        ("listener=", 404),
        ("listener=%00", 404),
        ("listener=bo", 404),
        ("listener=L001", 204),  # name and id are one person's
    ]:
        assert experiment.call("DELETE", f"/listeners?{query}").status_code == status, query
    assert left(experiment) == [("L002", "")]


@pytest.mark.parametrize("who", ["L002", ID])
def test_an_erased_listener_leaves_nothing_and_nobody_gets_their_name(client, context, on_disk, who):
    experiment, listener = with_two_listeners(client)
    with context.db.write() as connection:
        connection.exec_driver_sql("ANALYZE")
    assert on_disk(*SECRETS) == {*SECRETS}
    assert [erase(experiment, listener=who).status_code for _ in range(2)] == [204, 404]
    if not context.db.is_sqlite:  # autovacuum may be in the way
        settle(context)
    assert on_disk(*SECRETS, KEPT) == {KEPT}
    assert client.get(f"{listener.url}/page").status_code == 404
    with context.db.read() as connection:
        assert connection.scalar(sa.select(sa.func.sum(items.c.load))) == 3
        assert len(set(connection.scalars(sa.select(trials.c.listener_id)))) == 1
    experiment.join().answer()
    assert left(experiment) == [("L001", KEPT), ("L003", "")]


@pytest.mark.parametrize("table", [listeners, users], ids=["at the listeners", "not yet there"])
def test_it_is_finished_once_a_download_has_ended(client, context, on_disk, table):
    experiment, _ = with_two_listeners(client)

    def page_says_so():
        return (
            "still being cleared" in client.get(f"/experiments/{experiment.id}/listeners", headers=AUTH).text
        )

    with downloading(context, table) as download:
        assert erase(experiment, participant=ID).status_code == 204
        assert len(experiment.join().answer()) == 4
        assert ID in download.scalars(sa.select(listeners.c.participant)).all()
        assert page_says_so()
    settle(context)
    assert on_disk(*SECRETS, KEPT) == {KEPT}
    assert not page_says_so()


def test_a_deleted_experiment_leaves_no_row_file_or_copy(client, context, on_disk):
    experiment, _ = with_two_listeners(client)
    crowd = [Random(seed).randbytes(12).hex() for seed in range(100)]  # PostgreSQL's statistics sample them
    join_all(context, [Link(experiment.code, {"participant": id}) for id in crowd])
    sharing = Experiment.opened(client, files=corpus(("reference",), 1))
    for system in ("reference", "alpha"):
        assert experiment.call("GET", "/audio", params={"system": system, "utterance": "utt0"}).is_success
    with context.db.write() as connection:
        audio = {(row.system, row.utterance): row.audio for row in connection.execute(sa.select(stimuli))}
        pair = {"reference_audio": audio["reference", "utt0"], "test_audio": audio["alpha", "utt0"]}
        score = {"key": "a-score-3307", "signature": "", "reason": "", "details": {}, "failed": False}
        connection.execute(scores.insert().values(pair | score))
        connection.exec_driver_sql("ANALYZE")
    delete(experiment)
    settle(context)
    assert on_disk(*SECRETS, KEPT, *crowd, "a-score-3307", sharing.id) == {sharing.id}
    stored = {path.name for path in context.settings.data.glob(f"*/{'?' * 64}")}
    assert stored == {audio["reference", "utt0"]}


KILLED_AFTER_THE_COMMIT = """
import os, sys
from earmark.services.core import erasure
from earmark.services.experiments import lifecycle
from earmark.services.core.context import Context
from earmark.services.startup import open_context
from earmark.settings import Settings
erasure.finish = lambda context: os._exit(9)
context = open_context(Settings())
with context.audio.workspace() as folder:
    (folder / "export").write_text(sys.argv[2])
    lifecycle.delete(context, sys.argv[1], with_ratings=True)
"""


def test_it_is_finished_after_a_crash(tmp_path, database_url, on_disk):
    with Server(tmp_path, database_url) as server:
        experiment, _ = with_two_listeners(server.client)
        server.kill()
    command = [sys.executable, "-c", KILLED_AFTER_THE_COMMIT, experiment.id, COMMENT]
    assert subprocess.run(command, env=server.env).returncode == 9
    (workspace,) = (tmp_path / "data/tmp").iterdir()
    os.utime(workspace, (time.time() - 60,) * 2)
    assert on_disk(*SECRETS) == {*SECRETS}
    assert len([*(tmp_path / "data/audio").iterdir()]) == 6
    with server:
        wait_for(lambda: not on_disk(*SECRETS), 30)
    assert [*(tmp_path / "data/audio").iterdir()] == []


def test_a_workspace_in_use_is_kept_however_old(tmp_path):
    with scratch.workspace(tmp_path) as folder:
        os.utime(folder.parent, (0, 0))
        scratch.clear_abandoned(tmp_path)
        assert folder.exists()
    assert not any(tmp_path.iterdir())


@on_sqlite
def test_a_copy_made_during_the_deletion_goes_too(client, context, monkeypatch):
    monkeypatch.setattr(erasure, "_TIDY_SECONDS", 0)
    (copies := context.settings.data / "playback" / ("0" * 64)).mkdir()
    wait_for(lambda: not copies.exists(), 30)


def test_a_store_that_is_away_delays_only_its_files(client, context, on_disk, monkeypatch):
    monkeypatch.setattr(erasure, "_SECONDS_AFTER_FAILURE", 1)
    experiment, _ = with_two_listeners(client)
    away = (audio := context.settings.data / "audio").rename(context.settings.data / "away")
    delete(experiment)
    wait_for(lambda: not on_disk(*SECRETS), 30)
    assert erasure.is_pending(context)
    away.rename(audio)
    settle(context)
    assert [*audio.iterdir()] == []


@on_sqlite
def test_the_copy_that_a_moved_row_left_behind_goes_too(client, context, on_disk):
    """SQLite leaves one of about a row in 10,000, whatever `secure_delete` says. Here it is made to."""
    experiment, _ = with_two_listeners(client)
    with context.db.write() as connection:
        connection.execute(listeners.update().where(listeners.c.participant == KEPT).values(receipt=ID * 99))
        connection.exec_driver_sql("PRAGMA secure_delete=OFF")
        connection.execute(listeners.update().values(receipt=""))
        connection.exec_driver_sql("PRAGMA secure_delete=ON")
    erase(experiment, participant=ID)
    assert not on_disk(ID)


def test_a_large_database_is_rewritten_only_in_a_pause(client, context, on_disk, monkeypatch):
    monkeypatch.setattr(scrubbing, "_SMALL_BYTES", 0)
    experiment, _ = with_two_listeners(client)
    erase(experiment, participant=ID)
    assert erasure.is_pending(context)
    with context.db.write() as connection:
        other = listeners.update().where(listeners.c.participant == KEPT)
        connection.execute(other.values(seen_at=now() - timedelta(minutes=3)))
    settle(context)
    assert not on_disk(*SECRETS)


@on_sqlite
def test_a_rewrite_leaves_the_last_room_to_ratings(client, context, on_disk, monkeypatch, caplog):
    experiment, _ = with_two_listeners(client)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert listener_review.erase(context, experiment.id, participant=ID) == "L002"
    assert "needs free room" in caplog.text
    assert erasure.is_pending(context)
    assert not on_disk(*SECRETS)


def test_the_command(client, context, database_url, on_disk):
    experiment, _ = with_two_listeners(client)
    experiment.join(participant="L001")

    def run(*options):
        done = earmark("erase", experiment.id, *options, env=environment(context.settings.data, database_url))
        return done.returncode, done.stderr

    status, said = run("--name", "L001", "--name", "L002")
    assert (status, "one person at a time" in said) == (1, True)
    with downloading(context):
        status, said = run("--participant", "L001")
    assert (status, said.startswith("Erased L003."), "not yet off the disk" in said) == (0, True, True)
    assert run("--name", "L002")[0] == 0
    settle(context)
    assert (left(experiment), on_disk(*SECRETS)) == ([("L001", KEPT)], set())
