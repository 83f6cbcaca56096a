"""Each score is stored once, under just what it depends on; and the count of them stays true."""

import json
import zipfile
from collections import Counter
from dataclasses import asdict

import pytest
import sqlalchemy as sa

from earmark.metrics import engine
from earmark.services.archives import backups, exporting, importing
from earmark.services.core import hiding
from earmark.services.experiments import lifecycle, uploads
from earmark.services.scoring import progress
from earmark.services.scoring.jobs import save_failure
from earmark.services.scoring.progress import to_do
from earmark.services.scoring.tasks import Task
from earmark.storage.schema import score_progress, scores
from earmark.worker import jobs
from tests.support.api import Experiment
from tests.support.archives import RELEASES, expected
from tests.support.sounds import corpus
from tests.support.working import score_here

AUDIO = corpus(utterances=2)
TEXTS = {"utt0": "One", "utt1": "Two words"}


@pytest.fixture
def computed(monkeypatch):
    """How often each metric has been computed since the last call."""
    counts, measure = Counter(), engine._measure
    monkeypatch.setattr(
        engine, "_measure", lambda metric, pair: counts.update([metric.name]) or measure(metric, pair)
    )

    def take():
        taken = dict(counts)
        counts.clear()
        return taken

    return take


def made(client, metrics=None, files=AUDIO, **settings):
    experiment = Experiment.draft(client, **settings)
    choose(experiment, metrics)
    assert experiment.upload(files).is_success
    return experiment


def choose(experiment, metrics):
    assert experiment.call("PATCH", "/scoring", json={"metrics": metrics}).is_success


def test_only_what_a_change_touches_is_computed(context, client, computed):
    experiment = made(client, ["mcd"], texts=TEXTS)
    assert len(score_here(context, experiment)) == 4 and computed() == {"mcd": 4}
    choose(experiment, ["mcd", "duration", "speaking_rate"])
    assert len(score_here(context, experiment)) == 6 and computed() == {"duration": 6, "speaking_rate": 6}
    assert experiment.call("PATCH", json={"texts": TEXTS | {"utt1": "Now three words"}}).is_success
    score_here(context, experiment)
    assert computed() == {"speaking_rate": 3}
    score_here(context, made(client, ["mcd", "duration"], reference="alpha"))
    assert computed() == {"mcd": 4}


def test_an_imported_experiment_computes_only_a_new_metric(context, client, computed, tmp_path, install):
    experiment = made(client, ["mcd", "speaking_rate"], texts=TEXTS)
    before = score_here(context, experiment)
    exporting.export_experiment(context, experiment.id, tmp_path / "export.zip")
    other = install("other")
    copy = Experiment(other.client, importing.import_experiment(other.context, tmp_path / "export.zip", "x"))
    assert copy.table("scores") == before and not to_do(other.context, copy.id)
    choose(copy, ["mcd", "speaking_rate", "clipped"])
    computed()
    score_here(other.context, copy)
    assert computed() == {"clipped": 6}


def test_the_defaults_go_by_the_inputs(context, client):
    plain = made(client).table("scores")
    assert "duration" not in plain[0] and {row["system"] for row in plain} == {"alpha", "beta"}
    alone = score_here(context, made(client, files=corpus(("alpha", "beta"), 1)))
    assert [(row["duration"], "mcd" in row, row["note"]) for row in alone] == [("0.3", False, "")] * 2
    *_, first, second = score_here(context, made(client, texts={"utt0": "One"}))
    assert (first["system"], first["mcd"], first["duration"]) == ("reference", "", "0.3")
    assert first["note"].endswith("f0_warp: this is the reference")
    assert "speaking_rate: the utterance has no text" in second["note"]


def test_metrics_can_be_turned_off_and_must_exist(context, client):
    experiment = made(client, [])
    assert (experiment.table("scores"), to_do(context, experiment.id)) == ([], [])
    refused = experiment.call("PATCH", "/scoring", json={"metrics": ["mcd", "nope"]})
    assert refused.status_code == 422 and "there is no metric 'nope'" in refused.text


def test_the_table_carries_what_is_known_of_utterances_and_systems(context, client):
    files = corpus(("run_1000", "run_2000"), 1) | {
        "utterances.csv": b"utterance,speaker,duration\nutt0,17,long"
    }
    row = score_here(context, made(client, ["duration"], files, groups={"run_1000": "early"}))[0]
    carried = [row[name] for name in ("duration", "speaker", "meta_duration", "step", "group")]
    assert carried == ["0.3", "17", "long", "1000", "early"]


def test_the_stored_count_equals_a_full_one_and_reads_no_score(context, client):
    def check(experiment, *expected):
        statements = []

        def record(connection, cursor, statement, *_):
            statements.append(statement)

        sa.event.listen(sa.Engine, "before_cursor_execute", record)
        counted = experiment.status()["scoring"]
        sa.event.remove(sa.Engine, "before_cursor_execute", record)
        assert tuple(counted.values()) == expected
        assert statements and not any(" scores" in statement for statement in statements)
        with context.db.write() as connection:
            rows = connection.execute(sa.select(score_progress)).mappings().all()
            connection.execute(score_progress.delete())
        assert experiment.status()["scoring"] == counted
        with context.db.write() as connection:
            connection.execute(score_progress.insert(), rows)

    experiment, twin = made(client, ["lsd"]), made(client, ["lsd"])
    first, second = to_do(context, experiment.id)
    to_do(context, twin.id)
    check(experiment, 4, 0, 0)
    jobs.score(context, first)
    save_failure(context, second[:1], "it crashed")
    check(experiment, 4, 2, 1)
    check(twin, 4, 2, 1)
    choose(experiment, ["lsd", "duration_ratio"])
    for job in to_do(context, experiment.id):
        jobs.score(context, job)
    check(experiment, 4, 3, 1)
    experiment.call("POST", "/rescore")
    assert twin.status()["scoring"] == {"total": 4, "done": 3, "failed": 0}


def test_a_job_that_ends_while_a_worker_counts_stays_done(context, client, monkeypatch):
    experiment = made(client, ["duration_ratio"])
    first, _ = to_do(context, experiment.id)
    experiment.call("POST", "/open")
    store = progress._store_progress
    monkeypatch.setattr(progress, "_store_progress", lambda *args: (jobs.score(context, first), store(*args)))
    to_do(context, experiment.id)
    assert experiment.status()["scoring"] == {"total": 4, "done": 2, "failed": 0}


def test_a_job_that_an_earlier_release_queued_is_done(context, client):
    experiment = made(client)
    for job in to_do(context, experiment.id):
        queued = [{name: asdict(task)[name] for name in ("reference", "test", "options")} for task in job]
        jobs.score(context, [Task.from_plain(plain) for plain in json.loads(json.dumps(queued))])
    assert experiment.status()["scoring"] == {"total": 4, "done": 4, "failed": 0}


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_an_upgrade_queues_no_job(install, tmp_path, release):
    zipfile.ZipFile(release / "data.zip").extractall(tmp_path / "old")
    old = install("old")
    imported = importing.import_experiment(old.context, release / "experiment.zip", "experiment.zip")
    ids = [imported, *(experiment["id"] for experiment in expected(release)[0]["experiments"].values())]
    backups.restore((restored := install("restored")).context, release / "backup.zip")
    queued = [job for id in ids for job in to_do(old.context, id)]
    queued += [job for id in ids[1:] for job in to_do(restored.context, id)]
    waiting = {name for job in queued for task in job for name in task.metrics}
    # 0.2.0 changed the definition of these three, so they are the only scores of 0.1.0 that are out of date.
    assert waiting == ({"ee", "ee_floor", "ee_excess"} if release.name == "0.1.0" else set())
    rows = [row for id in ids for row in Experiment(old.client, id).table("scores")]
    assert rows and all(row["mcd"] for row in rows if row["system"] != "reference")
    assert any("duration" in row for row in rows) == (release.name not in ("0.1.0", "0.2.0"))


def stored_metrics(context):
    with context.db.read() as connection:
        return Counter(key.partition("|")[0] for key in connection.scalars(sa.select(scores.c.key)))


def test_scores_go_with_the_last_use_of_their_text(context, client):
    experiment, twin = (made(client, ["speaking_rate"], texts=TEXTS) for _ in range(2))
    score_here(context, experiment)
    assert experiment.call("DELETE", "/utterances").is_success
    assert stored_metrics(context) == {"speaking_rate": 6}
    assert twin.call("PATCH", json={"texts": TEXTS | {"utt1": "Another"}}).is_success
    assert stored_metrics(context) == {"speaking_rate": 3}


def test_scores_go_with_their_reference_though_its_file_stays_as_a_prompt(context, client):
    files = {
        "utterances.csv": b"utterance,prompt\nutt0,prompts/a.wav",
        "prompts/a.wav": AUDIO["reference/utt0.wav"],
    }
    experiment = made(client, ["mcd"], AUDIO | files)
    score_here(context, experiment)
    assert stored_metrics(context) == {"mcd": 4}
    uploads.remove(context, experiment.id, "reference", "utt0")
    assert stored_metrics(context) == {"mcd": 2}


def test_imported_scores_go_with_their_experiment_though_its_audio_stays(context, client, tmp_path):
    experiment = made(client, ["duration"])
    score_here(context, experiment)
    exporting.export_experiment(context, experiment.id, tmp_path / "export.zip")
    imported = importing.import_experiment(context, tmp_path / "export.zip", "x")
    assert stored_metrics(context) == {"duration": 6, f"imported {imported}": 6}
    lifecycle.delete(context, imported)
    assert stored_metrics(context) == {"duration": 6}


def test_a_backup_holds_no_scores_of_an_experiment_being_deleted(context, client, tmp_path, install):
    experiment = made(client, ["duration"])
    score_here(context, experiment)
    with context.db.write() as connection:
        hiding.condemn(connection, experiment.id)
    backups.back_up(context, tmp_path / "backup.zip")
    other = install("other").context
    backups.restore(other, tmp_path / "backup.zip")
    assert stored_metrics(context) and not stored_metrics(other)
