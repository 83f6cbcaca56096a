import os

import pytest

from earmark.errors import BadInput
from earmark.storage.audio_store import AudioStore
from earmark.storage.bucket import Bucket


def test_what_a_crash_left_is_cleared_and_a_running_upload_is_not(tmp_path):
    with AudioStore(tmp_path).staging() as running:
        digest = running.add(b"audio")
        (tmp_path / "tmp/old").mkdir()
        os.utime(tmp_path / "tmp/old", (0, 0))
        restarted = AudioStore(tmp_path)
        running.keep()
    assert restarted.path(digest).read_bytes() == b"audio"
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [("/mnt/audio", "such as s3://bucket/prefix"), ("s3://lab", "set AWS_SECRET_ACCESS_KEY")],
)
def test_a_bucket_needs_a_url_and_keys(monkeypatch, url, cause):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY", raising=False)
    with pytest.raises(BadInput, match=cause):
        Bucket(url)
