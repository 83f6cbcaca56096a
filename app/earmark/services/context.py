"""One installation: its settings, database and audio."""

from dataclasses import dataclass

from earmark.errors import BadInput
from earmark.settings import Settings
from earmark.storage.audio_store import AudioStore
from earmark.storage.database import Database, database_url


@dataclass(frozen=True)
class Context:
    settings: Settings
    db: Database
    audio: AudioStore

    @classmethod
    def open(cls, settings: Settings) -> "Context":
        """Makes the data folder and migrates the database, as needed."""
        try:
            settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            audio = AudioStore(settings.data)
        except OSError as error:
            raise BadInput(f"cannot use the data folder {settings.data}: {error.strerror}") from error
        db = Database(database_url(settings))
        db.migrate()
        return cls(settings, db, audio)
