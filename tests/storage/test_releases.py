"""Whatever a release wrote, this one opens. scripts/make_release_fixture.py wrote tests/releases."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from operator import itemgetter

import pytest
import sqlalchemy as sa

from earmark.services.archives import backups, importing
from earmark.services.experiments import lifecycle, utterances
from earmark.services.results import experiment_report
from earmark.storage import revisions
from earmark.storage.schema import listeners
from tests.support.accounts import sign_in_as, who
from tests.support.api import AUTH, Experiment, Listener, rows_of
from tests.support.archives import RELEASES, any_answer, expected
from tests.support.old_data import move_unmigrated

ALL = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
BEFORE_RECORDS = pytest.mark.parametrize("release", RELEASES[:2], ids=lambda path: path.name)
KINDS = pytest.mark.parametrize("kind", ["sqlite", "postgresql"])


def assert_same_tables(context, experiment_id, method, files):
    """A later release may add columns, and leaves a metric empty until its new version is computed."""
    parts = lifecycle.get(context, experiment_id).parts
    tests = {method: experiment_id} | {f"{method}/{part.name}": part.id for part in parts}
    assert len(tests) == sum(
        name.startswith(f"{method}/") and name.endswith("/ratings.csv") for name in files
    )
    for folder, id in tests.items():
        then, now = (
            rows_of(files[f"{folder}/ratings.csv"]),
            rows_of(experiment_report.ratings_csv(context, id)),
        )
        assert then and [{column: row[column] for column in then[0]} for row in now] == then
    then, now = (
        rows_of(files[f"{method}/scores.csv"]),
        rows_of(experiment_report.scores_csv(context, experiment_id)),
    )
    for old, new in zip(then, now, strict=True):
        kept = {column for column in old if new[column]} - {"signature", "note"}
        assert len(kept) > 5 and all(new[column] == old[column] for column in kept)


def assert_same_utterances(context, experiment_id, method, files):
    """Releases before 0.3.0 had no such table."""
    if then := files.get(f"{method}/utterances.csv"):
        assert rows_of(utterances.utterances_csv(context, experiment_id)) == rows_of(then)


def assert_same_report(context, experiment_id, method, files):
    then, now = (
        json.loads(files[f"{method}/report.json"]),
        experiment_report.report(context, experiment_id).to_dict(),
    )
    assert now["n_ratings"] == then["n_ratings"] > 0
    assert len(now["questions"]) == len(then.get("questions", []))
    # Since 0.4.0 the means of three or more paired systems come from a model. Each pair's votes are the same.
    same_means = "joint_model" in then or not now["joint_model"]
    for old, new in zip(then["systems"], now["systems"], strict=True):
        assert (new["system"], new["n"]) == (old["system"], old["n"])
        assert not same_means or new["mean"] == pytest.approx(old["mean"])
    votes = itemgetter("a", "b", "n_a", "n_b", "n_equal")
    assert [*map(votes, now["preferences"])] == [*map(votes, then["preferences"])]


def assert_goes_on(own, release):
    about, files = expected(release)
    for method, made in about["experiments"].items():
        assert_same_tables(own.context, made["id"], method, files)
        assert_same_utterances(own.context, made["id"], method, files)
        listener = Listener(own.client, made["listener"].rpartition("/")[2])
        waiting = listener.page()["trials"]
        assert [trial["id"] for trial in waiting] == made["trials"] != []
        assert all(clip.startswith(b"fLaC") for clip in listener.hear(waiting[0]))
        assert listener.answer(any_answer, limit=1)
        experiment = Experiment(own.client, made["id"])
        assert experiment.code == made["code"] and experiment.join().page()["trials"]
    (model,) = own.client.get("/api/v1/models", headers=AUTH).json()
    assert own.client.get(f"/api/v1/models/{model['id']}/file", headers=AUTH).content.startswith(b"PK")
    account = about["account"]
    assert sign_in_as(own.client, account["name"], account["password"]).status_code == 303
    assert who(own.client) == who(own.client, account["headers"]) == account["name"]


@ALL
def test_its_data_folder(release, install, tmp_path, database_url):
    zipfile.ZipFile(release / "data.zip").extractall(tmp_path / "old")
    if database_url:
        move_unmigrated(tmp_path / "old", database_url)
    assert_goes_on(install("old", database_url=database_url), release)


@KINDS
@ALL
def test_its_backup(release, install, kind):
    own = install("new", kind)
    backups.restore(own.context, release / "backup.zip")
    about, files = expected(release)
    if kind == "sqlite":  # reports are made from the tables, which are compared on both
        for method, made in about["experiments"].items():
            assert_same_report(own.context, made["id"], method, files)
    assert_goes_on(own, release)


@BEFORE_RECORDS
def test_its_texts_and_groups_become_records_and_listeners_see_what_they_saw(
    release, install, tmp_path, database_url
):
    zipfile.ZipFile(release / "data.zip").extractall(tmp_path / "old")
    groups = {"near": "neural", "far": "order by"}
    with closing(sqlite3.connect(tmp_path / "old/earmark.sqlite")) as connection, connection:
        before = {
            id: json.loads(design) for id, design in connection.execute("SELECT id, design FROM experiments")
        }
        connection.execute(
            "UPDATE experiments SET design = json_set(design, '$.groups', json(?))", [json.dumps(groups)]
        )
    if database_url:
        move_unmigrated(tmp_path / "old", database_url)
    client = install("old", database_url=database_url).client
    for method, made in expected(release)[0]["experiments"].items():
        experiment, old = Experiment(client, made["id"]), before[made["id"]]
        settings = experiment.status()["settings"]
        assert {name: settings[name] for name in old} == old | {"groups": groups}
        page = client.get(f"{made['listener']}/page").text + experiment.call("GET", "/preview").text
        assert any(text in page for text in old["texts"].values()) == (method != "transcription")


def test_listeners_from_before_budgets_count_for_one(install, tmp_path, database_url):
    """`dmos` asks two questions a trial, and every test has a listener who has not finished."""
    zipfile.ZipFile(RELEASES[2] / "data.zip").extractall(tmp_path / "old")
    if database_url:
        move_unmigrated(tmp_path / "old", database_url)
    context = install("old", database_url=database_url).context
    made = expected(RELEASES[2])[0]["experiments"]
    for method, trials in (("mos", 3 * 2), ("dmos", 3 * 2), ("preference", 2)):  # systems or pairs, sentences
        with context.db.read() as connection:
            query = sa.select(*listeners.c["scored", "round"]).filter_by(experiment_id=made[method]["id"])
            assert connection.execute(query).all() == [(trials, 1)] * 5


@ALL
def test_its_exported_experiment(release, context):
    about, files = expected(release)
    new_id = importing.import_experiment(context, release / "experiment.zip", "experiment.zip")
    assert_same_report(context, new_id, about["exported"], files)
    assert_same_utterances(context, new_id, about["exported"], files)


@pytest.mark.parametrize("release", RELEASES[2:], ids=lambda path: path.name)
def test_its_exported_study(release, context):
    new_id = importing.import_experiment(context, release / "study.zip", "study.zip")
    assert_same_tables(context, new_id, "study", expected(release)[1])


@ALL
def test_archives_pass_through_a_later_migration(release, install, tmp_path, monkeypatch):
    """One that rebuilds a table which others refer to, as SQLite must for most changes."""
    scripts = shutil.copytree(revisions.SCRIPTS, tmp_path / "migrations")
    (scripts / "versions/later.py").write_text(
        "from alembic import op\n"
        f"revision, down_revision = 'later', {revisions.known()[0]!r}\n"
        "def upgrade():\n"
        "    with op.batch_alter_table('experiments', recreate='always'):\n"
        "        pass\n"
        "    op.execute(\"UPDATE experiments SET name = 'Migrated'\")\n"
    )
    monkeypatch.setattr(revisions, "SCRIPTS", str(scripts))
    own, (about, files) = install("later"), expected(release)
    backups.restore(own.context, release / "backup.zip")
    imported = importing.import_experiment(own.context, release / "experiment.zip", "experiment.zip")
    ratings = rows_of(files[f"{about['exported']}/ratings.csv"])
    for experiment_id in (about["experiments"][about["exported"]]["id"], imported):
        status = Experiment(own.client, experiment_id).status()
        assert (status["name"], status["n_ratings"]) == ("Migrated", len(ratings))
