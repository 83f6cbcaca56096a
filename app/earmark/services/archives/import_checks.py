"""What an archive's experiment has to pass, in its own database, before any of it enters this one."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import Field, TypeAdapter, ValidationError

from earmark.errors import BadInput, Conflict, NotFound
from earmark.formats.audio.decoding import MAX_FILE_BYTES
from earmark.formats.ema.reader import MAX_EMA_BYTES
from earmark.formats.model_files import MAX_MODEL_BYTES
from earmark.formats.tables.limits import MAX_NUMBER
from earmark.methods.running.design import Line
from earmark.services.archives import exporting, queries
from earmark.services.core.context import Context
from earmark.services.core.queries import load_setup, load_utterances
from earmark.services.core.records import Experiment
from earmark.services.experiments.remeasuring import store_measures
from earmark.services.experiments.settings import Step
from earmark.services.experiments.studies import MAX_TESTS, require_compatible
from earmark.services.experiments.utterances import check_storable
from earmark.services.listening.live import LiveTest
from earmark.services.playback.measuring import measure, measure_stored
from earmark.services.results import status
from earmark.services.scoring.inversion_models import StoredModel
from earmark.services.scoring.jobs import unpack_ema
from earmark.services.scoring.outside_scores import MAX_COLUMNS
from earmark.services.scoring.queries import OUTSIDE_SCORES
from earmark.storage.archive import ArchiveReader
from earmark.storage.experiment_rows import experiment_tables
from earmark.storage.files.audio_store import Staging
from earmark.storage.row_checks import check_types, readable_rows
from earmark.storage.schema import (
    annotations,
    experiments,
    items,
    listeners,
    models,
    prompts,
    scores,
    stimuli,
    systems,
    trials,
    utterances,
)
from earmark.voice.inversion.model import decode_model

_Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
_SHAPES: dict[sa.Column[Any], Any] = {
    experiments.c.name: Annotated[str, Field(min_length=1, max_length=200)],
    experiments.c.state: Literal["draft", "open", "closed"],
    experiments.c.audio_map: dict[_Name, dict[_Name, Annotated[str, Field(min_length=1)]]] | None,
    experiments.c.additions: list[dict[Literal["systems", "anchors"], list[_Name]]],
    **{table.c.round: Annotated[int, Field(ge=1)] for table in (items, listeners)},
    stimuli.c.system: _Name,
    **{table.c.utterance: _Name for table in (stimuli, prompts)},
    **{table.c.peak: Annotated[float, Field(ge=0)] for table in (stimuli, prompts)},
    **{table.c.gain: Annotated[float, Field(gt=0)] for table in (stimuli, prompts)},
    utterances.c.extra: dict[str, str],
    systems.c.name: Line,
    systems.c.group: Line | None,
    systems.c.step: Step | None,
    items.c.systems: Annotated[list[_Name], Field(min_length=1)],
    listeners.c.parameters: dict[str, Any],
    listeners.c.participant: Annotated[str, Field(max_length=600)] | None,  # it is indexed
    listeners.c.participant_key: Annotated[str, Field(max_length=600)] | None,
    trials.c.side: Annotated[int, Field(ge=-1, le=1)],
    scores.c.details: dict[str, float | str],
    scores.c.key: Annotated[str, Field(max_length=2000)],
    models.c.name: _Name,
    models.c.state: Literal["ready"],
    models.c.file: str,
}
_ANNOTATIONS: dict[str, TypeAdapter[Any]] = {
    "labels": TypeAdapter(list[tuple[float, float, str]]),
    "contour": TypeAdapter(tuple[list[float], list[float]]),
    OUTSIDE_SCORES: TypeAdapter(
        Annotated[
            dict[_Name, Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]], Field(max_length=MAX_COLUMNS)
        ]
    ),
}


def check_rows(snapshot: Context) -> Experiment:
    """Returns the one experiment, with its parts."""
    with readable_rows(), snapshot.db.write() as connection:
        for table in (*experiment_tables(), models, scores):
            check_types(connection, table)
        for column, shape in _SHAPES.items():
            _check_shape(connection, column, TypeAdapter(shape))
        experiment = _only_experiment(connection)
        if experiment.playback and not 0 <= experiment.playback.tones_gain <= 1:
            raise ValueError(f"the tones' gain cannot be {experiment.playback.tones_gain:.3g}")
        if set(queries.distinct_values(connection, models.c.id)) != {experiment.scoring.inversion} - {None}:
            raise BadInput("it must hold the experiment's model, and no other")
        check_storable(load_utterances(connection, experiment.id), "its table of utterances")
        _check_rounds(connection, experiment)
        _check_annotations(connection)
    return experiment


def check_files(snapshot: Context, experiment: Experiment, archive: ArchiveReader, staging: Staging) -> None:
    """Checks the stimuli and prompts as an upload would, and measures them again.

    An experiment with ratings keeps its gains, as far as they do not clip.
    """
    with snapshot.db.write() as connection:
        known = {}
        clips = load_setup(connection, experiment.id).clips.values()
        for digest, clip in {clip.audio: clip for clip in clips}.items():
            archive.stage_file(digest, staging, most_bytes=MAX_FILE_BYTES)
            read = measure if clip.measured and not clip.fault else measure_stored
            known[digest] = read(staging.path(digest), clip.filename)
        with _as_damage():
            store_measures(connection, experiment.id, known)
        for row in queries.all_rows(connection, models):
            decode_model(data := archive.read_file(row.file, most_bytes=MAX_MODEL_BYTES), row.name)
            with readable_rows():
                TypeAdapter(StoredModel).validate_python(vars(StoredModel.of(row)))
            staging.add(data)


def rehearse(snapshot: Context, experiment: Experiment) -> None:
    """Makes its status and tables once, so that damage is found now and not on its pages."""
    with _as_damage():
        exporting.readable_tables(snapshot, experiment)
        for one in experiment.tests:
            status.status(snapshot, one.id)
            with snapshot.db.read() as connection:
                test = LiveTest.load(connection, one.id)
            for example in test.experiment.examples or ():
                test.audio_seconds(example.clips, example.utterance)


def _only_experiment(connection: sa.Connection) -> Experiment:
    rows = [*islice(queries.all_rows(connection, experiments), MAX_TESTS + 1)]
    found = Experiment.with_parts(rows)
    if len(found) != 1 or found[0].study_id or len(found[0].tests) != len(rows):
        raise BadInput("it must hold exactly one experiment")
    require_compatible(experiment := found[0])
    for table in (stimuli, prompts, utterances, systems):
        if set(queries.distinct_values(connection, table.c.experiment_id)) - {experiment.id}:
            raise ValueError(f"a part has {table.name} of its own")
    if any(part.scoring.inversion for part in experiment.parts):
        raise ValueError("a part has a model of its own")
    return experiment


def _check_rounds(connection: sa.Connection, experiment: Experiment) -> None:
    additions, known = experiment.additions, {*queries.distinct_values(connection, stimuli.c.system)}
    added = {name for one in additions for name in one.systems}
    named = added | {name for one in additions for name in one.anchors}
    agree = all((test.round, test.additions) == (len(additions) + 1, additions) for test in experiment.tests)
    if not agree or not named <= known or (additions and added == known):
        raise ValueError("its rounds do not match its systems")


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        with readable_rows():
            yield
    except (NotFound, Conflict) as error:
        raise BadInput(f"its database is damaged ({error})") from error


def _check_shape(connection: sa.Connection, column: sa.Column[Any], shape: TypeAdapter[Any]) -> None:
    for value in queries.distinct_values(connection, column):
        try:
            shape.validate_python(value, strict=True)
        except ValidationError as error:
            raise ValueError(f"{column} cannot be {value!r:.40}") from error


def _check_annotations(connection: sa.Connection) -> None:
    """Workers fetch content by its digest from any experiment, so a false one would reach the others."""
    for row in queries.all_rows(connection, annotations):
        where = f"the {row.kind:.20} of {row.system}/{row.utterance}"
        if row.digest != hashlib.sha256((text := json.dumps(row.content)).encode()).hexdigest():
            raise ValueError(f"{where}: the content does not match its hash")
        if row.kind == "ema":
            packed = zlib.decompressobj()
            packed.decompress(base64.b64decode(row.content["rows"]), 4 * MAX_EMA_BYTES)  # stored as doubles
            if not packed.eof:
                raise ValueError(f"{where}: cut short, or too large")
            unpack_ema(row.content)
        else:
            track = _ANNOTATIONS[row.kind].validate_json(text, strict=True)
            if row.kind == "contour" and len(track[0]) != len(track[1]):
                raise ValueError(f"{where}: times and values differ in number")
