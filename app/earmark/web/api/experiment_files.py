"""The REST calls for experiment files, utterance tables and files of texts."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Form, Response, UploadFile

from earmark.formats.corpus.kaldi import MAX_UTTERANCE_BYTES
from earmark.formats.corpus.sources import Uploaded
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.experiment.documents import MAX_DOCUMENT_BYTES
from earmark.formats.tables.sheets import File
from earmark.services.experiments import creation, experiment_files, lifecycle, uploads
from earmark.services.experiments import utterances as tables
from earmark.services.experiments.experiment_schema import file_schema
from earmark.web import responses
from earmark.web.guards import Ctx, Me, OneFile, experimenter_router

router = experimenter_router()


@dataclass(frozen=True)
class Imported:
    id: str
    code: str
    link: str
    state: str
    clips: int
    notes: list[str]


@router.get("/experiment-files/schema.json")
def experiment_file_schema() -> dict[str, Any]:
    """The JSON schema of an experiment file."""
    return file_schema()


@router.post("/experiment-files", status_code=201)
def create_from_file(
    file: OneFile,
    context: Ctx,
    me: Me,
    audio: UploadFile | None = None,
    texts: UploadFile | None = None,
    utterances: UploadFile | None = None,
    task: Annotated[str | None, Form(description="Which one, if a config asks several questions.")] = None,
) -> Imported:
    """An experiment file or webMUSHRA config. Its paths lead into the zip `audio`; with that, it opens."""
    source = as_source(audio) if audio else None
    overrides = creation.Overrides(
        texts=read_upload(texts, MAX_UTTERANCE_BYTES) if texts else None,
        utterances=read_utterances(read_upload(utterances, MAX_UTTERANCE_BYTES), source)
        if utterances
        else None,
        task=task,
    )
    made = creation.create_from_upload(
        context, read_upload(file, MAX_DOCUMENT_BYTES), source, overrides, owner_id=me.id
    )
    new = made.experiment
    return Imported(new.id, new.code, context.settings.link(new.code), new.state, made.clips, made.notes)


@router.get("/experiments/{id}/experiment.yaml")
def experiment_file(id: str, context: Ctx) -> Response:
    """Its name, method and settings."""
    saved = responses.attachment("experiment.yaml")
    return Response(experiment_files.describe(context, id), media_type="application/yaml", headers=saved)


@router.post("/experiments/{id}/utterances")
def add_utterances(id: str, file: OneFile, context: Ctx) -> uploads.Added:
    """An utterance table, alone or in a zip with its prompts. An empty cell keeps what is stored."""
    return uploads.add_table(context, id, as_source(file))


@router.get("/experiments/{id}/utterances.csv")
async def utterances_table(id: str, context: Ctx) -> Response:
    return await responses.csv_table(context, tables.utterances_csv, id, "utterances.csv")


@router.delete("/experiments/{id}/utterances", status_code=204)
def remove_utterances(id: str, context: Ctx) -> None:
    """Removes all texts, speakers, prompts, languages and further columns. The stimuli stay."""
    tables.clear(context, id)


@router.post("/experiments/{id}/texts")
def set_texts(id: str, file: OneFile, context: Ctx) -> tables.TextsSet:
    """A file of texts, which replaces all texts."""
    return tables.set_texts(context, id, read_upload(file, MAX_UTTERANCE_BYTES))


@router.delete("/experiments/{id}/texts", status_code=204)
def remove_texts(id: str, context: Ctx) -> None:
    lifecycle.update(context, id, {"texts": None})


def as_source(upload: UploadFile) -> Uploaded:
    return Uploaded(upload.file, upload.filename or "upload")


def read_upload(upload: UploadFile, most_bytes: int) -> File:
    """One byte past the limit is enough for the reader to refuse it."""
    return File(upload.filename or "upload", upload.file.read(most_bytes + 1))
