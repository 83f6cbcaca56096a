"""The REST calls that move an experiment between installations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from fastapi import Depends
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from earmark.formats.archives import file_chunks
from earmark.services.archives import exporting, importing
from earmark.services.experiments import lifecycle
from earmark.services.results import status
from earmark.services.results.processes import archives
from earmark.storage.files.audio_store import write_durably
from earmark.web.guards import Ctx, Me, OneFile, experimenter_router

router = experimenter_router()


def _scratch_file(context: Ctx) -> Iterator[Path]:
    """Gone once the response is sent, or has failed."""
    with context.audio.workspace() as folder:
        yield folder / "archive.zip"


ScratchFile = Annotated[Path, Depends(_scratch_file)]
_ZIP = "application/zip"


@router.get(
    "/experiments/{id}/export.zip", response_class=FileResponse, responses={200: {"content": {_ZIP: {}}}}
)
async def export_experiment(id: str, context: Ctx, me: Me, path: ScratchFile) -> FileResponse:
    """The experiment with its audio, ratings, scores and model, for another installation to import.

    Another experimenter's inversion model is left out, with the scores that need it.
    """
    await archives.run_in(context, exporting.export_experiment, id, path, by=me.id)
    return FileResponse(path, media_type=_ZIP, filename=f"earmark-{id}.zip")


@router.post("/experiments/import", status_code=201)
async def import_experiment(file: OneFile, context: Ctx, me: Me, path: ScratchFile) -> status.Summary:
    """An exported zip, all or nothing. It gets a new id and link, and is closed if it was open."""
    await run_in_threadpool(write_durably, path, file_chunks(file.file))
    name = file.filename or "upload"
    new_id = await archives.run_in(context, importing.import_experiment, path, name, owner_id=me.id)
    return status.summary(context, await run_in_threadpool(lifecycle.get, context, new_id))
