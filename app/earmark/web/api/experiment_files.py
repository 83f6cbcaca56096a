"""The REST calls for experiment files and prompt files."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Form, Response, UploadFile

from earmark.formats.corpus.texts import MAX_PROMPT_BYTES
from earmark.formats.experiment.documents import MAX_DOCUMENT_BYTES
from earmark.formats.experiment.sources import Uploaded
from earmark.formats.tables.sheets import File
from earmark.services.experiments import creation, experiment_files
from earmark.services.experiments import texts as prompt_files
from earmark.services.experiments.experiment_schema import file_schema
from earmark.services.results import status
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
    task: Annotated[str | None, Form(description="Which one, if a config asks several questions.")] = None,
) -> Imported:
    """An experiment file or webMUSHRA config. Its paths lead into the zip `audio`; with that, it opens."""
    made = creation.create_from_upload(
        context,
        _read(file, MAX_DOCUMENT_BYTES),
        Uploaded(audio.file, audio.filename or "audio") if audio else None,
        _read(texts, MAX_PROMPT_BYTES) if texts else None,
        task=task,
        owner_id=me.id,
    )
    own = status.summary(context, made.experiment)
    return Imported(own.id, own.code, own.link, own.state, made.clips, made.notes)


@router.get("/experiments/{id}/experiment.yaml")
def experiment_file(id: str, context: Ctx) -> Response:
    """Its name, method and settings."""
    saved = {"content-disposition": 'attachment; filename="experiment.yaml"'}
    return Response(experiment_files.describe(context, id), media_type="application/yaml", headers=saved)


@router.post("/experiments/{id}/texts")
def set_texts(id: str, file: OneFile, context: Ctx) -> prompt_files.TextsSet:
    """A prompt file, which replaces all texts."""
    return prompt_files.set_from_file(context, id, _read(file, MAX_PROMPT_BYTES))


@router.delete("/experiments/{id}/texts", status_code=204)
def remove_texts(id: str, context: Ctx) -> None:
    prompt_files.clear(context, id)


def _read(upload: UploadFile, most_bytes: int) -> File:
    """One byte past the limit is enough for the reader to refuse it."""
    return File(upload.filename or "upload", upload.file.read(most_bytes + 1))
