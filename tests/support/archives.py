"""The release fixtures, and archives changed as someone might change them."""

import hashlib
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from earmark.formats.names import natural_key
from earmark.storage.schema import metadata
from tests.support.sounds import zipped

RELEASES = sorted(
    (Path(__file__).parents[1] / "releases").glob("[0-9]*"), key=lambda path: natural_key(path.name)
)


def any_answer(trial):
    return (trial["choices"] or ["the ferry"])[0]


def members(archive):
    """Of a zip's path or bytes."""
    with zipfile.ZipFile(io.BytesIO(archive) if isinstance(archive, bytes) else archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def expected(release):
    """Its experiments' ids, links and waiting listeners, and their exports by path."""
    files = {name: data.decode() for name, data in members(release / "expected.zip").items()}
    return json.loads(files.pop("experiments.json")), files


def altered(archive, folder, *, sql="", files=None, **manifest):
    """The path of a copy. A file of None is left out. The database's hash is kept true to `sql`."""
    content = members(archive)
    (database := folder / "altered.sqlite").write_bytes(content["earmark.sqlite"])
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(sql)
    content["earmark.sqlite"] = database.read_bytes()
    fields = json.loads(content["earmark.json"]) | manifest
    fields["sha256"]["earmark.sqlite"] = hashlib.sha256(content["earmark.sqlite"]).hexdigest()
    content |= {"earmark.json": json.dumps(fields)} | (files or {})
    (path := folder / "altered.zip").write_bytes(zipped({k: v for k, v in content.items() if v is not None}))
    return path


def everything(context):
    """Every row, and the names of the stored and scratch files."""
    with context.db.read() as connection:
        rows = {t.name: sorted(map(repr, connection.execute(sa.select(t)))) for t in metadata.sorted_tables}
    data = context.settings.data
    return rows | {
        folder: sorted(path.name for path in (data / folder).iterdir()) for folder in ("audio", "tmp")
    }
