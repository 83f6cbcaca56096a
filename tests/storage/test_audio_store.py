import os

from earmark.storage.audio_store import AudioStore


def test_what_a_crash_left_is_cleared_and_a_running_upload_is_not(tmp_path):
    with AudioStore(tmp_path).staging() as running:
        digest = running.add(b"audio")
        (tmp_path / "tmp/old").mkdir()
        os.utime(tmp_path / "tmp/old", (0, 0))
        restarted = AudioStore(tmp_path)
        running.keep()
    assert restarted.path(digest).read_bytes() == b"audio"
    assert list((tmp_path / "tmp").iterdir()) == []
