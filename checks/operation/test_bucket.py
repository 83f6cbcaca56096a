"""Audio in a bucket, on a real S3 server."""

import hashlib
import os
import sqlite3
from contextlib import closing

import pytest

from earmark.errors import BadInput
from earmark.services.archives import backups
from earmark.services.scoring.jobs import load_source
from earmark.services.scoring.progress import to_do
from earmark.services.startup import open_context
from tests.support.api import AUTH, Experiment
from tests.support.processes import earmark, environment
from tests.support.sounds import corpus, write_folder
from tests.support.working import score_here

FILES = corpus(utterances=2)
DIGESTS = {hashlib.sha256(data).hexdigest() for data in FILES.values()}


@pytest.fixture
def machines(install, bucket, tmp_path, database_url):
    """Two with one database and one bucket, and no folder in common."""
    url = database_url or f"sqlite:///{tmp_path}/shared.sqlite"
    return [install(name, database_url=url, audio_url=bucket.url) for name in ("first", "second")]


def cached(machine):
    return {path.name for path in (machine.context.settings.data / "cache").iterdir()}


def hear(machine, experiment):
    query = {"system": "alpha", "utterance": "utt0"}
    return Experiment(machine.client, experiment.id).call("GET", "/audio", params=query)


def test_what_one_machine_stores_another_plays_scores_and_deletes(machines, bucket):
    first, second = machines
    experiment = Experiment.opened(first.client, files=FILES)
    twin = Experiment(second.client, experiment.call("POST", "/copy").json()["id"])
    assert (bucket.names(), cached(second)) == (DIGESTS, set())
    assert hear(second, experiment).content == hear(first, experiment).content
    assert all(row["mcd"] for row in score_here(second.context, experiment))
    experiment.call("DELETE")
    assert bucket.names() == DIGESTS
    twin.call("DELETE")
    assert (bucket.names(), cached(second), cached(first)) == (set(), set(), DIGESTS)
    open_context(first.context.settings).db.close()
    assert cached(first) == set()


def test_a_refused_upload_leaves_nothing_and_takes_nothing(machines, bucket):
    first, _ = machines
    kept = {"alpha/utt0.wav": FILES["alpha/utt0.wav"]}
    Experiment.draft(first.client).upload(kept)
    assert Experiment.draft(first.client).upload(FILES | {"z/z.wav": b"words"}).status_code == 422
    assert bucket.names() == {hashlib.sha256(*kept.values()).hexdigest()}


def test_a_bucket_that_is_away_is_an_outage_and_no_fault_of_the_audio(machines, bucket):
    first, second = machines
    experiment, draft = Experiment.opened(first.client, files=FILES), Experiment.draft(first.client)
    (task, *_), *_ = to_do(second.context, experiment.id)
    bucket.away = True
    assert (draft.upload(FILES).status_code, draft.status()["n_stimuli"]) == (503, 0)
    assert hear(second, experiment).status_code == 503
    with pytest.raises(OSError, match="the bucket is not available"):
        load_source(second.context, task.test, "the clip")
    assert Experiment(second.client, experiment.id).join().answer()
    bucket.away = False
    assert (hear(second, experiment).status_code, draft.upload(FILES).status_code) == (200, 201)


@pytest.mark.parametrize("harm", ["changed", "removed"])
def test_a_harmed_file_is_never_played_or_cached(machines, bucket, harm):
    first, second = machines
    experiment = Experiment.opened(first.client, files=FILES)
    digest = hashlib.sha256(FILES["alpha/utt0.wav"]).hexdigest()
    bucket.store.put(digest, FILES["beta/utt0.wav"]) if harm == "changed" else bucket.store.delete(digest)
    assert (hear(second, experiment).status_code, cached(second)) == (503, set())
    with pytest.raises(BadInput, match=digest):
        backups.back_up(first.context, first.context.settings.data / "backup.zip")


def test_no_upload_to_the_bucket_holds_the_write_lock(install, bucket):
    own, locked = install("own", audio_url=bucket.url), []

    def try_to_write(request):
        with closing(sqlite3.connect(own.context.db.url.database, timeout=0)) as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
                locked.append(False)
            except sqlite3.OperationalError:
                locked.append(True)

    bucket.on_request = lambda data: data.startswith(b"PUT ") and try_to_write(data)
    assert Experiment.draft(own.client).upload(FILES).status_code == 201
    assert locked == [False] * len(FILES)


def test_a_file_deleted_during_an_upload_of_it_is_sent_again(machines, bucket):
    first, second = machines
    leaving, staying = Experiment.opened(second.client, files=FILES), Experiment.draft(first.client)
    sent = []

    def delete_before_the_last(request):
        if request.startswith(b"PUT "):
            sent.append(request)
            if len(sent) == len(FILES):
                leaving.call("DELETE")

    bucket.on_request = delete_before_the_last
    assert staying.upload(FILES).status_code == 201
    assert (len(sent), bucket.names()) == (2 * len(FILES) - 1, DIGESTS)


def test_a_file_of_several_parts(machines):
    first, second = machines
    data = os.urandom(12 * 2**20)
    with first.context.audio.staging() as staging:
        digest = staging.add(data)
        staging.keep()
    assert second.context.audio.path(digest).read_bytes() == data


def test_a_backup_moves_audio_from_a_folder_to_a_bucket_and_back(install, bucket, tmp_path):
    source = install("folder")
    experiment = Experiment.opened(source.client, files=FILES)
    experiment.join().answer()
    expected = (experiment.table("ratings"), hear(source, experiment).content)
    for name, kind, audio_url in (("bucket", "postgresql", bucket.url), ("again", "sqlite", None)):
        backups.back_up(source.context, tmp_path / f"{name}.zip")
        source = install(name, kind, audio_url=audio_url)
        backups.restore(source.context, tmp_path / f"{name}.zip")
        moved = Experiment(source.client, experiment.id)
        assert (moved.table("ratings"), hear(source, moved).content) == expected
        assert bucket.names() == DIGESTS


def test_an_export_goes_from_bucket_to_bucket(install, bucket):
    here, there = (install(name, audio_url=f"{bucket.url}/{name}") for name in ("here", "there"))
    exported = Experiment.opened(here.client, files=FILES).call("GET", "/export.zip").content
    made = there.client.post("/api/v1/experiments/import", files={"file": exported}, headers=AUTH)
    assert made.status_code == 201
    assert bucket.names() == {f"{name}/{digest}" for name in ("here", "there") for digest in DIGESTS}


@pytest.mark.parametrize("change", [{"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, {}])
def test_a_command_names_the_bucket_that_fails_it(bucket, tmp_path, change):
    bucket.away = not change
    env = environment(tmp_path / "data") | {"EARMARK_AUDIO_URL": bucket.url} | change
    for arguments in (["create", write_folder(tmp_path / "audio", FILES), "--method", "mos"], ["health"]):
        result = earmark(*arguments, env=env)
        assert result.stderr.splitlines()[-1].startswith(f"Error: {bucket.url}: the bucket is not available")
        assert (result.returncode, env["AWS_SECRET_ACCESS_KEY"] in result.stderr) == (1, False)
