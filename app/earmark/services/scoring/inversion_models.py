"""Inversion models: uploaded, or trained from an uploaded corpus by a worker."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import IO, Any

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, Forbidden, NotFound, TooLarge
from earmark.formats.corpus.stimuli import MAX_NAME_LENGTH, upload_entries
from earmark.formats.model_files import MAX_MODEL_BYTES
from earmark.formats.names import clean_name
from earmark.formats.text import check_size
from earmark.offline.inversion_training import check_corpus, train_on
from earmark.offline.isolation import time_limit
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.erasure import delete_unused, lock_files
from earmark.services.core.records import load_experiment
from earmark.storage.schema import FIRST_USER, experiments, models, now
from earmark.voice.inversion import INVERTERS
from earmark.voice.inversion.model import Model, decode_model

_WAITING = ("queued", "training")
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
    # The user's own pattern could take for ever, so only a worker runs it.
    check_corpus(entries, sentence=sentence and ".+")
    queued = {"state": "queued", "percent": 0, "method": method, "sentence": sentence, "about": {}}
    return _insert(context, file, name or filename, owner_id, queued)


def list_all(context: Context, user_id: int) -> list[StoredModel]:
    query = sa.select(models).where(models.c.owner_id == user_id).order_by(models.c.created_at.desc())
    with context.db.read() as connection:
        return [StoredModel.of(row) for row in connection.execute(query)]


def require_own(context: Context, model_id: str, user_id: int) -> None:
    """Another's model gets the same answer as one that does not exist."""
    with context.db.read() as connection:
        _row(connection, model_id, models.c.owner_id == user_id)


def require_attachable(context: Context, model_id: object, experiment_id: str, user_id: int) -> None:
    """Only its owner attaches a model. Once attached, it serves everyone who shares the experiment."""
    with context.db.read() as connection:
        attached = load_experiment(connection, experiment_id).scoring.inversion
    if isinstance(model_id, str) and model_id not in {"", attached}:
        require_own(context, model_id, user_id)


def require_exportable(context: Context, experiment_id: str, user_id: int) -> None:
    """An export holds the attached model, which only its owner may download."""
    with context.db.read() as connection:
        attached = load_experiment(connection, experiment_id).scoring.inversion
        if attached and _row(connection, attached).owner_id != user_id:
            raise Forbidden("this experiment is scored with another's model, so only they can export it")


def get(context: Context, model_id: str) -> StoredModel:
    with context.db.read() as connection:
        return StoredModel.of(_row(connection, model_id))


def model_file(context: Context, model_id: str) -> bytes:
    with context.db.read() as connection:
        return context.audio.path(ready_digest(connection, model_id)).read_bytes()


def ready_digest(connection: sa.Connection, model_id: str) -> str:
    if (row := _row(connection, model_id)).state != "ready":
        raise Conflict(f"the model {row.name} is not ready: it is {row.state}")
    return str(row.file)


def delete(context: Context, model_id: str) -> None:
    """Also cancels its training."""
    with context.db.write() as connection:
        lock_files(connection)
        row = _row(connection, model_id)
        for experiment in connection.execute(sa.select(experiments)):
            if experiment.scoring.get("inversion") == row.id:
                own = experiment.owner_id == row.owner_id
                which = f"the experiment {experiment.name}" if own else "a colleague's experiment"
                raise Conflict(f"{which} is scored with this model; detach it there first")
        connection.execute(models.delete().where(models.c.id == row.id))
        erasure.begin(connection, files=[row.file])
    erasure.finish(context)


def waiting(context: Context) -> list[str]:
    with context.db.read() as connection:
        return list(connection.scalars(sa.select(models.c.id).where(models.c.state.in_(_WAITING))))


def train(context: Context, model_id: str) -> None:
    """A worker's job. It may run twice."""
    shown = -1

    def progress(done: int, total: int) -> None:
        nonlocal shown
        if shown != (shown := 100 * done // total):
            with context.db.write() as connection:
                _update(connection, model_id, {"state": "training", "percent": shown})

    try:
        with context.db.read() as connection:
            row = _row(connection, model_id)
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
                _update(connection, model_id, trained)
                staging.keep()
        delete_unused(context, [row.file])
    except NotFound:
        return  # deleted meanwhile, or done already
    except BadInput as error:
        fail(context, model_id, str(error))


def fail(context: Context, model_id: str, reason: str) -> None:
    with context.db.write() as connection:
        own = sa.and_(models.c.id == model_id, models.c.state.in_(_WAITING))
        corpus = connection.scalars(sa.select(models.c.file).where(own)).all()
        printable = reason.replace("\0", "").encode(errors="replace").decode()
        connection.execute(models.update().where(own).values(state="failed", reason=printable, file=None))
    delete_unused(context, corpus)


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
            connection.execute(
                models.insert().values(
                    id=model_id, owner_id=owner_id, name=name, file=digest, created_at=now(), **values
                )
            )
            staging.keep()
    return get(context, model_id)


def _update(connection: sa.Connection, model_id: str, values: Mapping[str, Any]) -> None:
    unfinished = models.update().where(models.c.id == model_id, models.c.state.in_(_WAITING))
    if not connection.execute(unfinished.values(**values)).rowcount:
        raise NotFound("the model has been deleted, or trained already")


def _row(connection: sa.Connection, model_id: str, *conditions: sa.ColumnElement[bool]) -> sa.Row[Any]:
    query = sa.select(models).where(models.c.id == model_id, *conditions)
    row = connection.execute(query).first() if model_id.isalnum() else None
    if row is None:
        raise NotFound("there is no such model")
    return row
