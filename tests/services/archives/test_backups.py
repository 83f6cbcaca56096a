import errno
import os

import pytest

from earmark.errors import BadInput, Conflict
from earmark.services.archives import archive_files, backups
from earmark.storage import copying
from earmark.storage.files.audio_store import Staging
from earmark.storage.schema import now, users
from tests.support.api import Experiment
from tests.support.archives import RELEASES, altered, everything, members
from tests.support.sounds import corpus

BACKUP = RELEASES[-1] / "backup.zip"
A_FILE = next(name for name in members(BACKUP) if name.startswith("files/"))


def test_to_postgresql_and_back_changes_nothing(install, tmp_path):
    source = install("first")
    backups.restore(source.context, BACKUP)
    with source.context.db.write() as connection:
        connection.execute(
            users.insert().values(id=7, name="añá", password_hash="$argon2id$", created_at=now())
        )
    before, token = everything(source.context), members(BACKUP)["token"]
    for kind in ("postgresql", "sqlite"):
        backups.back_up(source.context, path := tmp_path / f"{kind}.zip")
        source = install(kind, kind)
        backups.restore(source.context, path)
        assert everything(source.context) == before
        assert (source.context.settings.data / "token").read_bytes() == token
        assert (
            path.stat().st_mode & 0o777
            == (source.context.settings.data / "token").stat().st_mode & 0o777
            == 0o600
        )
    client = install("sqlite", token=None).client
    assert client.get("/api/v1/experiments", headers={"authorization": b"Bearer " + token.strip()}).json()


def test_a_backup_is_one_moment(client, context, install, tmp_path, monkeypatch):
    experiment = Experiment.opened(client, files=corpus(utterances=1), practice_trials=0)
    experiment.join().answer(limit=1)
    before, streamed = everything(context), copying._streamed

    def with_a_new_listener(source, table, query):
        if table.name == "trials":  # the listeners have been copied
            experiment.join().answer(limit=1)
        return streamed(source, table, query)

    with monkeypatch.context() as patch:
        patch.setattr(copying, "_streamed", with_a_new_listener)
        backups.back_up(context, tmp_path / "backup.zip")
    backups.restore(restored := install("restored").context, tmp_path / "backup.zip")
    assert (everything(restored), experiment.status()["n_ratings"]) == (before, 2)


def test_a_backup_outlasts_a_deletion(install, tmp_path, monkeypatch):
    own = install("own")
    leaving, _ = (Experiment.opened(own.client, files=corpus(utterances=n)) for n in (2, 1))
    counted = archive_files.count_contents
    monkeypatch.setattr(
        archive_files, "count_contents", lambda rows: (leaving.call("DELETE"), counted(rows))[1]
    )
    assert backups.back_up(own.context, tmp_path / "backup.zip") == archive_files.Contents(1, 0, 3)


@pytest.mark.parametrize("harm", [os.remove, lambda path: path.write_bytes(b"rot")])
def test_a_backup_that_lacks_a_file_does_not_appear(install, tmp_path, harm):
    context = install("own").context
    backups.restore(context, BACKUP)
    harm(path := context.audio.path(A_FILE.removeprefix("files/")))
    with pytest.raises(BadInput, match=path.name):
        backups.back_up(context, tmp_path / "out/backup.zip")
    assert list((tmp_path / "out").iterdir()) == []


def test_nothing_is_overwritten(client, context, tmp_path):
    (taken := tmp_path / "taken.zip").write_text("mine")
    with pytest.raises(BadInput, match="exists already"):
        backups.back_up(context, taken)
    Experiment.draft(client)
    before = everything(context)
    with pytest.raises(Conflict, match="already has experiments"):
        backups.restore(context, BACKUP)
    assert (taken.read_text(), everything(context)) == ("mine", before)


def test_a_damaged_backup_restores_nothing(context, tmp_path):
    before = everything(context)
    for change, cause in [
        ({"files": {A_FILE: b"other"}}, "does not match its hash"),
        ({"files": {A_FILE: None}}, "is missing"),
        ({"files": {"earmark.sqlite": b"other"}}, "earmark.sqlite is damaged"),
        ({"files": {"token": b"other"}}, "token is damaged"),
        ({"revision": "9999"}, "newer Earmark"),
        ({"kind": "experiment"}, "for `earmark import`"),
        ({"sql": "DELETE FROM listeners WHERE id = 2"}, "a row of trials refers to none"),
        *[({"sql": "UPDATE trials SET comment = char(0)"}, "NUL|0x00")] * (not context.db.is_sqlite),
    ]:
        with pytest.raises(BadInput, match=f"altered.zip: .*({cause})"):
            backups.restore(context, altered(BACKUP, tmp_path, **change))
        assert (everything(context), (context.settings.data / "token").exists()) == (before, False)


def test_a_full_disk_restores_nothing_and_can_be_retried(context, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = everything(context)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Staging, "keep", full)
        backups.restore(context, BACKUP)
    assert everything(context) == before
    assert backups.restore(context, BACKUP).contents.ratings > 0
