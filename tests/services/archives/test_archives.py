"""Exporting an experiment, and importing it elsewhere."""

import hashlib
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from earmark.errors import BadInput, TooLarge
from earmark.services.archives import backups, exporting, importing
from earmark.services.experiments import lifecycle
from earmark.services.results import experiment_report
from earmark.storage.schema import credentials, listeners, models, now, shares, users
from tests.support.accounts import colleague
from tests.support.api import AUTH, Experiment, rows_of
from tests.support.archives import RELEASES, altered, everything, expected, members
from tests.support.sounds import corpus, zipped
from tests.support.working import score_here

ARCHIVE, BACKUP = RELEASES[-1] / "experiment.zip", RELEASES[-1] / "backup.zip"
A_FILE = next(name for name in members(ARCHIVE) if name.startswith("files/"))
WORDS = hashlib.sha256(b"words").hexdigest()


def imported(client, archive):
    return client.post("/api/v1/experiments/import", files={"file": ("e.zip", archive)}, headers=AUTH)


def scores_in(context, experiment_id, path):
    exporting.export_experiment(context, experiment_id, path)
    (database := path.with_suffix(".sqlite")).write_bytes(members(path)["earmark.sqlite"])
    with closing(sqlite3.connect(database)) as connection:
        return sorted(connection.execute("SELECT * FROM scores"), key=repr)


@pytest.mark.parametrize(("here", "there"), [("sqlite", "postgresql"), ("postgresql", "sqlite")])
def test_an_experiment_moves(install, tmp_path, here, there):
    source, target = install("here", here), install("there", there)
    backups.restore(source.context, BACKUP)
    about, _ = expected(RELEASES[-1])
    original = Experiment(source.client, about["experiments"][about["exported"]]["id"])
    resident = Experiment.opened(target.client, files=corpus(utterances=1))  # who has the first row ids
    resident.join().answer()
    ratings = resident.table("ratings")
    score_here(source.context, original)

    archive = original.call("GET", "/export.zip").content
    inside = members(archive)
    for name in ("ratings.csv", "scores.csv"):
        assert inside[name] == original.call("GET", f"/{name}").content
    assert all(inside[row["file"]].startswith(b"fLaC") for row in rows_of(inside["stimuli.csv"].decode()))
    made = imported(target.client, archive).json()
    assert (made["state"], made["id"] != original.id, made["code"] != original.code) == ("closed", True, True)
    twin = Experiment(target.client, made["id"])
    assert scores_in(target.context, twin.id, tmp_path / "twin.zip") == (
        scores_in(source.context, original.id, tmp_path / "original.zip")
    )
    assert twin.table("scores") == original.table("scores")  # with no worker
    original.call("POST", "/close").raise_for_status()  # an open test's report says that it is provisional
    assert (
        experiment_report.report(target.context, twin.id).to_dict()
        == experiment_report.report(source.context, original.id).to_dict()
    )
    assert (twin.table("ratings"), resident.table("ratings")) == (original.table("ratings"), ratings)
    assert twin.call("POST", "/open").is_success
    listener = twin.join()
    assert listener.hear(listener.page()["trials"][0])[0].startswith(b"fLaC") and listener.answer()
    assert everything(source.context)["tmp"] == everything(target.context)["tmp"] == []


def test_an_archive_opens_no_door_and_goes_to_its_importer(install, tmp_path):
    context = install("own").context
    with context.db.write() as connection:
        connection.execute(users.insert().values(id=2, name="secret-name", created_at=now()))
        connection.execute(users.update().values(password_hash="secret-password"))
        connection.execute(
            credentials.insert().values(hash="secret-token", user_id=2, kind="token", created_at=now())
        )
    first, second = (importing.import_experiment(context, ARCHIVE, "e.zip", owner_id=2) for _ in range(2))
    with context.db.write() as connection:
        connection.execute(shares.insert().values(experiment_id=first, user_id=2))
        hashes = connection.scalars(sa.select(listeners.c.token_hash)).all()
        assert connection.scalars(sa.select(models.c.owner_id)).all() == [2, 2]
    exporting.export_experiment(context, first, tmp_path / "e.zip")
    everything_inside = b"".join(members(tmp_path / "e.zip").values()).decode("latin-1")
    experiment = lifecycle.get(context, first)
    assert [s for s in ("secret-", experiment.code, second, *hashes) if s in everything_inside] == []
    assert experiment.owner_id == 2


def test_an_upload_belongs_to_who_sent_it(install):
    own = install("own")
    theirs = colleague(own.context, "anna")
    made = own.client.post("/api/v1/experiments/import", files={"file": ARCHIVE.read_bytes()}, headers=theirs)
    url = f"/api/v1/experiments/{made.json()['id']}/export.zip"
    assert [own.client.get(url, headers=headers).status_code for headers in (theirs, AUTH)] == [200, 404]


def test_forged_scores_reach_no_other_experiment(install, tmp_path):
    own, files = install("own"), corpus(("reference", "alpha"), utterances=1)
    honest = Experiment.opened(own.client, files=files)
    truth = score_here(own.context, honest)
    exporting.export_experiment(own.context, honest.id, tmp_path / "e.zip")
    forged = altered(tmp_path / "e.zip", tmp_path, sql="UPDATE scores SET value = 42")
    importing.import_experiment(own.context, forged, "e.zip")
    assert honest.table("scores") == truth
    fresh = install("fresh")  # where the forgery comes first
    importing.import_experiment(fresh.context, forged, "e.zip")
    assert score_here(fresh.context, Experiment.opened(fresh.client, files=files)) == truth


def test_code_and_claims_in_an_archive_are_ignored(install, tmp_path):
    context = install("own").context
    sql = """UPDATE stimuli SET rate = 1, peak = 0;
        UPDATE experiments SET playback = json_set(playback, '$.rate', 1e9);
        CREATE TRIGGER bomb AFTER UPDATE ON stimuli BEGIN SELECT RAISE(ABORT, 'it ran'); END"""
    path = altered(ARCHIVE, tmp_path, sql=sql, files={"../../escaped": b"words"})
    assert lifecycle.get(context, importing.import_experiment(context, path, "e.zip")).playback.rate == 8000
    assert list(tmp_path.rglob("escaped")) == []


def test_a_bad_archive_is_named_and_leaves_nothing(install, tmp_path):
    context = install("own").context
    before = everything(context)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT old.* FROM n, old"
    for change, cause in [
        ({"files": {"earmark.json": None}}, "not an Earmark archive"),
        ({"files": {"earmark.json": b"[]"}}, "earmark.json is damaged"),
        ({"format": 2}, "newer Earmark"),
        ({"kind": "backup"}, "for `earmark restore`"),
        ({"files": {A_FILE: b"words"}}, "does not match its hash"),
        (
            {"sql": f"UPDATE stimuli SET audio = '{WORDS}'", "files": {f"files/{WORDS}": b"words"}},
            "not audio",
        ),
        (
            {"sql": f"UPDATE models SET file = '{WORDS}'", "files": {f"files/{WORDS}": b"words"}},
            "not an Earmark model",
        ),
        ({"sql": "UPDATE stimuli SET audio = '../token'"}, "is missing"),
        (
            {"sql": f"ALTER TABLE scores RENAME TO old; CREATE VIEW scores AS {endless}"},
            "table scores is not",
        ),
        ({"sql": "DELETE FROM items"}, "a row of trials refers to none of items"),
        ({"sql": "DELETE FROM models"}, "the experiment's model"),
        ({"sql": "UPDATE models SET state = 'queued'"}, "models.state cannot be 'queued'"),
        ({"sql": "UPDATE experiments SET method = 'magic'"}, "no method 'magic'"),
        ({"sql": "UPDATE experiments SET design = '{\"max_trials\": 0}'"}, "max_trials"),
        ({"sql": "UPDATE items SET load = 'much'"}, "items.load cannot be 'much'"),
        ({"sql": "UPDATE listeners SET receipt = char(0)"}, "listeners.receipt cannot be"),
        ({"sql": "UPDATE listeners SET receipt = CAST(x'ff' AS TEXT)"}, "listeners cannot be read"),
        ({"sql": "UPDATE trials SET clips = '7'"}, "database is damaged"),
        ({"sql": "UPDATE scores SET details = '{\"a\": NaN}'"}, "scores.details cannot be"),
        ({"sql": "UPDATE annotations SET content = '[]' WHERE kind = 'labels'"}, "does not match its hash"),
    ]:
        with pytest.raises(BadInput, match=f"^e.zip: .*{cause}"):
            importing.import_experiment(context, altered(ARCHIVE, tmp_path, **change), "e.zip")
        assert everything(context) == before


def test_the_limits_of_an_upload_hold(install, tmp_path):
    own = install("own", max_upload_mb=1, max_files=7)
    for files, setting in [
        ({"a": bytes(2**20)}, "MAX_UPLOAD_MB"),
        ({str(n): b"" for n in range(30)}, "MAX_FILES"),
    ]:
        with pytest.raises(TooLarge, match=setting):
            importing.import_experiment(own.context, altered(ARCHIVE, tmp_path, files=files), "e.zip")
    refused = imported(own.client, zipped({"a": b"words"})[:-9])
    assert (refused.status_code, refused.json()["detail"][:7]) == (422, "e.zip: ")
    assert own.client.get("/api/v1/experiments/none/export.zip", headers=AUTH).status_code == 404
    assert everything(own.context)["tmp"] == []
