"""The audio store in a bucket. The data folder holds only copies, each checked against its hash."""

import errno
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from earmark.storage.database import Database
from earmark.storage.files.audio_store import ANY_DIGEST, AudioStore, Staging, write_durably
from earmark.storage.files.bucket import Bucket
from earmark.storage.files.file_uses import delete_unused, files_in_use, lock_files

_REQUESTS_AT_ONCE = 16

log = logging.getLogger("earmark")


class BucketStore(AudioStore):
    _FOLDER = "cache"  # not `audio`, whose files may be the only ones

    def __init__(self, data: Path, max_playback_bytes: int, bucket: Bucket, db: Database) -> None:
        super().__init__(data, max_playback_bytes)
        self._bucket, self._db = bucket, db

    def path(self, digest: str) -> Path:
        """Fetches the file if need be. As in a folder, the path of a deleted file does not exist."""
        if not (path := super().path(digest)).exists():
            try:
                self._fetch(path)
            except FileNotFoundError:
                with self._db.read() as connection:
                    if files_in_use(connection, [digest]):  # then the bucket is the wrong one
                        raise
        return path

    def chunks(self, digest: str) -> Iterator[bytes]:
        return self._bucket.chunks(digest)

    def check(self) -> None:
        self._bucket.check()

    @contextmanager
    def staging(self) -> Iterator[Staging]:
        """Files are sent as they are added, so no transaction waits for the bucket."""
        with self.workspace() as folder:
            staging = Staging(folder, self._originals, self._bucket.put)
            try:
                yield staging
            except BaseException:
                self._take_back(staging)
                raise
            if not staging.kept:
                self._take_back(staging)
                return
            # Before the commit, deleting another experiment may have removed a file that both use.
            with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
                list(pool.map(self._send_if_gone, staging.added))

    def delete(self, *digests: str) -> None:
        super().delete(*digests)
        self._bucket.delete(digests)

    def _orphans(self) -> set[str]:
        here = {path.name for folder in (self._originals, self._playback) for path in folder.glob(ANY_DIGEST)}
        with self._db.read() as connection:
            if not (unused := here - files_in_use(connection)):
                return unused
        with self._db.write() as connection:
            lock_files(connection)  # waits for an upload that has put its files here to commit
            return unused - files_in_use(connection)

    def _drop_copies(self, digest: str) -> None:
        (self._originals / digest).unlink(missing_ok=True)
        super()._drop_copies(digest)

    def _take_back(self, staging: Staging) -> None:
        try:
            delete_unused(self._db, self, staging.added)
        except OSError as error:
            log.warning("Up to %d unused files stay in the audio store: %s", len(staging.added), error)

    def _send_if_gone(self, digest: str) -> None:
        if not self._bucket.has(digest):
            self._bucket.put(self._originals / digest)

    def _fetch(self, path: Path) -> None:
        with self.workspace() as folder:
            if write_durably(folder / path.name, self._bucket.chunks(path.name)) != path.name:
                url = f"{self._bucket.url}/{path.name}"
                raise OSError(errno.EIO, "the file does not match its hash", url)
            (folder / path.name).replace(path)
