"""One installation: its settings, database and audio."""

from dataclasses import dataclass

from earmark.errors import BadInput
from earmark.settings import Settings
from earmark.storage.database import Database, database_url
from earmark.storage.files.audio_store import AudioStore


@dataclass(frozen=True)
class Context:
    settings: Settings
    db: Database
    audio: AudioStore

    @classmethod
    def connect(cls, settings: Settings) -> "Context":
        """Leaves the database as it is, and takes no lock that a listener's rating needs."""
        db = Database(database_url(settings))
        try:
            settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            return cls(settings, db, _audio_store(settings, db))
        except OSError as error:
            raise BadInput(f"cannot use the data folder {settings.data}: {error.strerror}") from error


def _audio_store(settings: Settings, db: Database) -> AudioStore:
    if settings.audio_url is None:
        return AudioStore(settings.data, settings.max_playback_bytes)
    # Imported here, so that only those who have a bucket load its client.
    from earmark.storage.files.bucket import Bucket
    from earmark.storage.files.bucket_store import BucketStore

    return BucketStore(settings.data, settings.max_playback_bytes, Bucket(settings.audio_url), db)
