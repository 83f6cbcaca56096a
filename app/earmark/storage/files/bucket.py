"""An S3 bucket. Whatever goes wrong with it is an OSError, as with a disk."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from earmark.errors import BadInput
from earmark.formats.archives import CHUNK_BYTES

_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")


class Bucket:
    def __init__(self, url: str) -> None:
        if not (parts := re.fullmatch(r"s3://([\w.-]+)(?:/([^?#]*))?", url)):
            raise BadInput("EARMARK_AUDIO_URL is not a URL such as s3://bucket/prefix")
        # Without keys, obstore would go and ask a cloud's metadata address for some.
        if missing := [name for name in _KEYS if not os.environ.get(name)]:
            raise BadInput(f"EARMARK_AUDIO_URL names a bucket, so set {' and '.join(missing)} too")
        self.url = url.rstrip("/")
        try:
            self._store = S3Store(
                parts[1],
                prefix=(parts[2] or "").strip("/") or None,
                client_options={
                    "allow_http": any(os.environ.get(name, "").startswith("http://") for name in _ENDPOINTS),
                    "connect_timeout": "3s",
                    "read_timeout": "30s",
                    "timeout": "1h",  # the default of 30 s covers a whole download
                },
                # The default is three minutes, for which a listener's request would hold a thread.
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
            )
        except (BaseError, ValueError) as error:
            raise BadInput(f"EARMARK_AUDIO_URL or an AWS_ variable is wrong: {_cause(error)}") from error

    def put(self, path: Path) -> None:
        """Under the file's own name."""
        with self._as_os_error():
            self._store.put(path.name, path, max_concurrency=4)

    def chunks(self, name: str) -> Iterator[bytes]:
        """Raises FileNotFoundError."""
        with self._as_os_error(reading=name):
            yield from map(bytes, self._store.get(name).stream(CHUNK_BYTES))

    def has(self, name: str) -> bool:
        try:
            with self._as_os_error(reading=name):
                self._store.head(name)
        except FileNotFoundError:
            return False
        return True

    def delete(self, names: Sequence[str]) -> None:
        with self._as_os_error():
            self._store.delete(names)

    def check(self) -> None:
        """Lists the bucket: asking for one file cannot tell a missing bucket from a missing file."""
        with self._as_os_error():
            self._store.list_with_delimiter("nothing")

    @contextmanager
    def _as_os_error(self, *, reading: str | None = None) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            if reading and isinstance(error, FileNotFoundError):
                raise FileNotFoundError(errno.ENOENT, "no such file", f"{self.url}/{reading}") from error
            raise OSError(errno.EIO, f"the bucket is not available ({_cause(error)})", self.url) from error


def _cause(error: Exception) -> str:
    return " ".join(str(error).partition("\n\nDebug source")[0].split())[:400]
