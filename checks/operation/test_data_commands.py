"""backup, restore, export and import as real processes, and the import of mangled archives."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random
from threading import Event

import sqlalchemy as sa

from earmark.errors import BadInput
from earmark.services.archives import importing
from earmark.services.experiments import lifecycle
from earmark.services.results import experiment_report
from earmark.services.scoring import inversion_models
from earmark.storage import schema
from earmark.storage.experiment_rows import experiment_tables
from tests.support.api import Experiment, Listener, wait_for
from tests.support.archives import RELEASES, altered, everything, members
from tests.support.processes import Server, earmark, environment

ARCHIVE = RELEASES[-1] / "experiment.zip"


def test_a_backup_under_load_moves_a_study_to_the_other_database(tmp_path, database_url, new_database):
    stop, acknowledged = Event(), []

    def take_part(experiment):
        while not stop.is_set():
            acknowledged.extend(experiment.join().answer())

    with Server(tmp_path, database_url) as server, ThreadPoolExecutor() as pool:
        experiment = Experiment.opened(server.client, practice_trials=0)
        halfway = experiment.join()
        acknowledged += halfway.answer(limit=2)
        crowd = pool.submit(take_part, experiment)
        before = wait_for(lambda: len(acknowledged) > 10 and len(acknowledged))
        backed_up = earmark("backup", tmp_path / "backup.zip", env=server.env)
        stop.set()
        crowd.result()
        ratings, page = experiment.table("ratings"), halfway.page()
    assert (backed_up.returncode, len(ratings)) == (0, len(acknowledged)), backed_up.stderr

    (tmp_path / "new").mkdir()
    moved = Server(tmp_path / "new", new_database("sqlite" if database_url else "postgresql"))
    assert earmark("restore", tmp_path / "backup.zip", env=moved.env).stderr.startswith(
        "Restored 1 experiment,"
    )
    assert "already has experiments" in earmark("restore", tmp_path / "backup.zip", env=moved.env).stderr
    with moved:
        restored = Experiment(moved.client, experiment.id)
        found = [row | {"finished": ""} for row in restored.table("ratings")]
        assert len(found) >= before and found == [row | {"finished": ""} for row in ratings[: len(found)]]
        returning = Listener(moved.client, halfway.url.rpartition("/")[2])
        assert returning.answer()[0]["id"] == page["trials"][0]["id"]
        assert restored.join().answer()


def test_import_and_export_and_their_mistakes(tmp_path):
    env = environment(tmp_path / "data")

    def fails(*arguments, cause):
        result = earmark(*arguments, env=env)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
        assert cause in result.stderr

    fails("backup", tmp_path / "backup.zip", cause="there is no Earmark database")
    fails("import", tmp_path / "none.zip", cause="none.zip: No such file")
    fails("import", ARCHIVE, "--owner", "nobody", cause="no experimenter called 'nobody'")
    fails("restore", ARCHIVE, cause="for `earmark import`")
    new_id = earmark("import", ARCHIVE, env=env).stdout.strip()
    fails("export", "nothing", cause=f"choose from {new_id}")
    fails("health", cause="no worker is running")
    out = tmp_path / "out.zip"
    assert earmark("export", "Fixture: preference", "--out", out, env=env).stdout == f"{out}\n"
    assert members(out).keys() == members(ARCHIVE).keys()
    fails("export", new_id, "--out", out, cause="exists already")
    with closing(sqlite3.connect(tmp_path / "data/earmark.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '0000'")
    fails("backup", tmp_path / "backup.zip", cause="another release")


def test_a_mangled_archive_is_refused_clearly_or_works(context, tmp_path):
    rng, whole = Random(1), ARCHIVE.read_bytes()
    values = ["-1", "1e999", "9007199254740993", "''", "'x'", "x'00ff'", "'[]'", "'{}'", "'[[1]]'", "'null'"]
    values += ["'\"\\ud800\"'", "hex(randomblob(3000))"]
    tables = [*experiment_tables(), schema.models, schema.scores]

    def mangled():
        for column in (column for table in tables for column in table.c):
            for value in rng.sample(values, 3 if isinstance(column.type, sa.JSON) else 1):
                change = f'UPDATE OR IGNORE {column.table} SET "{column.name}" = {value}'
                if column is not column.table.autoincrement_column:  # SQLite itself guards those
                    yield altered(ARCHIVE, tmp_path, sql=change), change
        for _ in range(20):
            at = rng.choice([rng.randrange(len(whole)), len(whole) - rng.randrange(1, 1500)])
            (path := tmp_path / "flipped.zip").write_bytes(whole[:at] + rng.randbytes(1) + whole[at + 1 :])
            yield path, f"byte {at}"

    outcomes, before = set(), everything(context)
    for path, change in mangled():
        print(change)
        try:
            new_id = importing.import_experiment(context, path, "e.zip")
        except BadInput as error:
            outcomes.add("refused")
            assert str(error).startswith("e.zip: ")
        else:
            outcomes.add("imported")
            assert experiment_report.ratings_csv(context, new_id).startswith("listener,")
            model_id = lifecycle.get(context, new_id).scoring.inversion
            lifecycle.delete(context, new_id, with_ratings=True)
            inversion_models.delete(context, model_id)
        assert everything(context) | {"scores": []} == before
    assert outcomes == {"refused", "imported"}
