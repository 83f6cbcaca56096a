"""Inversion models: uploaded, or trained from an uploaded corpus by a worker."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import IO, Any

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, NotFound, TooLarge
from earmark.formats.corpus.sources import upload_entries
from earmark.formats.corpus.stimuli import MAX_NAME_LENGTH
from earmark.formats.model_files import MAX_MODEL_BYTES
from earmark.formats.names import clean_name
from earmark.formats.text import check_size
from earmark.offline.inversion_training import check_corpus, train_on
from earmark.offline.isolation import time_limit
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment
from earmark.services.core.records import Experiment
from earmark.services.scoring import queries
from earmark.storage.files.file_uses import lock_files
from earmark.storage.schema import FIRST_USER
from earmark.voice.inversion import INVERTERS
from earmark.voice.inversion.model import Model, decode_model

_CHECK_SECONDS, _TRAINING_SECONDS = 20, 4 * 3600


@dataclass(frozen=True)
class StoredModel:
    id: str
    name: str
    state: str  # queued, training, ready or failed
    percent: int
    method: str
    reason: str | None  # why training failed
    n_frames: int | None = None
    n_sentences: int | None = None
    held_out: list[dict[str, Any]] | None = None  # channel, rmse, correlation and sd
    notes: list[str] | None = None

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "StoredModel":
        return cls(row.id, row.name, row.state, row.percent, row.method, row.reason, **row.about)


def add_model(
    context: Context, file: IO[bytes], filename: str, *, name: str | None, owner_id: int = FIRST_USER
) -> StoredModel:
    check_size(file.seek(0, 2), filename, most_bytes=MAX_MODEL_BYTES)
    file.seek(0)
    model = decode_model(file.read(), filename)
    return _insert(context, file, name or filename, owner_id, _ready(model))


def add_corpus(
    context: Context,
    file: IO[bytes],
    filename: str,
    *,
    name: str | None,
    method: str | None,
    sentence: str | None,
    owner_id: int = FIRST_USER,
) -> StoredModel:
    """A zip of audio and EMA. It is kept only until a worker has trained on it."""
    if (method := method or INVERTERS[0]) not in INVERTERS:
        raise BadInput(f"there is no inversion method {method!r}; choose {' or '.join(INVERTERS)}")
    if sentence and not (len(sentence) <= MAX_NAME_LENGTH and sentence.isprintable()):
        raise BadInput(f"the sentence's pattern may have up to {MAX_NAME_LENGTH} printable characters")
    entries = upload_entries(file, filename)
    if sum(entry.size for entry in entries) > context.settings.max_upload_bytes:
        raise TooLarge(f"{filename}: unpacks past the limit of {context.settings.max_upload_mb} MB")
    # The user's own pattern may never finish matching, so only a worker runs it.
    check_corpus(entries, sentence=sentence and ".+")
    queued = {"state": "queued", "percent": 0, "method": method, "sentence": sentence, "about": {}}
    return _insert(context, file, name or filename, owner_id, queued)


def list_all(context: Context, user_id: int) -> list[StoredModel]:
    with context.db.read() as connection:
        return [StoredModel.of(row) for row in queries.models_of(connection, user_id)]


def require_own(context: Context, model_id: str, user_id: int) -> None:
    with context.db.read() as connection:
        queries.model(connection, model_id, owner_id=user_id)


def require_attachable(context: Context, model_id: object, experiment_id: str, user_id: int) -> None:
    """Only its owner attaches a model. Once attached, it serves everyone who shares the experiment."""
    with context.db.read() as connection:
        attached = load_experiment(connection, experiment_id).scoring.inversion
    if isinstance(model_id, str) and model_id not in {"", attached}:
        require_own(context, model_id, user_id)


def is_anothers(context: Context, experiment: Experiment, user_id: int) -> bool:
    """Whether it is scored with a model that this user may not download."""
    if not (attached := experiment.scoring.inversion):
        return False
    with context.db.read() as connection:
        return bool(queries.model(connection, attached).owner_id != user_id)


def get(context: Context, model_id: str) -> StoredModel:
    with context.db.read() as connection:
        return StoredModel.of(queries.model(connection, model_id))


def model_file(context: Context, model_id: str) -> bytes:
    with context.db.read() as connection:
        return context.audio.path(ready_digest(connection, model_id)).read_bytes()


def ready_digest(connection: sa.Connection, model_id: str) -> str:
    if (row := queries.model(connection, model_id)).state != "ready":
        raise Conflict(f"the model {row.name} is not ready: it is {row.state}")
    return str(row.file)


def delete(context: Context, model_id: str) -> None:
    """Also cancels its training."""
    with context.db.write() as connection:
        lock_files(connection)
        row = queries.model(connection, model_id)
        if experiment := queries.experiment_scored_with(connection, row.id):
            same_owner = experiment.owner_id == row.owner_id
            which = f"the experiment {experiment.name}" if same_owner else "a colleague's experiment"
            raise Conflict(f"{which} is scored with this model; detach it there first")
        queries.delete_model(connection, row.id)
        erasure.begin(connection, files=[row.file])
    erasure.finish(context)


def waiting(context: Context) -> list[str]:
    with context.db.read() as connection:
        return list(queries.unfinished_models(connection))


def train(context: Context, model_id: str) -> None:
    """A worker's job. It may run twice."""
    stored_percent = -1

    def progress(done: int, total: int) -> None:
        nonlocal stored_percent
        if (percent := 100 * done // total) != stored_percent:
            stored_percent = percent
            with context.db.write() as connection:
                queries.update_unfinished_model(connection, model_id, state="training", percent=percent)

    try:
        with context.db.read() as connection:
            row = queries.model(connection, model_id)
        progress(0, 1)
        with context.audio.path(row.file).open("rb") as corpus:
            entries = upload_entries(corpus, row.name)
            with time_limit(_CHECK_SECONDS):
                check_corpus(entries, sentence=row.sentence)
            with time_limit(_TRAINING_SECONDS):
                model = train_on(entries, method=row.method, sentence=row.sentence, progress=progress)
        with context.audio.staging() as staging:
            trained = _ready(model) | {"file": staging.add(model.encode())}
            with context.db.write() as connection:
                lock_files(connection)
                queries.update_unfinished_model(connection, model_id, **trained)
                erasure.begin(connection, files=[row.file])
                staging.keep()
        erasure.finish(context)
    except NotFound:
        return  # deleted meanwhile, or done already
    except BadInput as error:
        fail(context, model_id, str(error))


def fail(context: Context, model_id: str, reason: str) -> None:
    printable = reason.replace("\0", "").encode(errors="replace").decode()
    with suppress(NotFound):  # deleted meanwhile, or done already
        with context.db.write() as connection:
            erasure.begin(connection, files=[queries.model(connection, model_id).file])
            queries.update_unfinished_model(connection, model_id, state="failed", reason=printable, file=None)
        erasure.finish(context)


def _ready(model: Model) -> dict[str, Any]:
    about = {"n_frames": model.n_frames, "n_sentences": model.n_sentences, "notes": list(model.notes)}
    about["held_out"] = [asdict(row) for row in model.held_out]
    return {"state": "ready", "percent": 100, "method": model.method, "about": about}


def _insert(
    context: Context, file: IO[bytes], name: str, owner_id: int, values: Mapping[str, Any]
) -> StoredModel:
    if not (0 < len(name := clean_name(name)) <= MAX_NAME_LENGTH and name.isprintable()):
        raise BadInput(f"a model's name needs 1-{MAX_NAME_LENGTH} printable characters")
    model_id = secrets.token_hex(6)
    with context.audio.staging() as staging:
        digest = staging.add_stream(file)
        with context.db.write() as connection:
            lock_files(connection)
            queries.add_model(connection, id=model_id, owner_id=owner_id, name=name, file=digest, **values)
            staging.keep()
    return get(context, model_id)
