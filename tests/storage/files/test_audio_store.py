import pytest

from earmark.errors import BadInput
from earmark.storage.files.audio_store import AudioStore
from earmark.storage.files.bucket import Bucket


def test_tidying_drops_the_playback_of_deleted_audio_only(tmp_path):
    store = AudioStore(tmp_path, 2**20)
    with store.staging() as staging:
        kept, gone = staging.add(b"audio"), "f" * 64
        staging.keep()
    for digest in (kept, gone, "tones"):
        store.rendition(digest, "plain", lambda path: path.write_bytes(b"clip")).close()
    store.tidy()
    assert {path.name for path in (tmp_path / "playback").iterdir()} == {kept, "tones"}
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
