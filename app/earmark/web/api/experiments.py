"""The experimenter's REST calls."""

from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Body, Form, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from earmark.formats.corpus.kaldi import MAX_UTTERANCE_BYTES
from earmark.methods import all_methods
from earmark.services.experiments import grid, lifecycle, sharing, uploads
from earmark.services.experiments.settings import settings_model
from earmark.services.listening import clips, preview
from earmark.services.listening.pages import Page
from earmark.services.results import experiment_report, status
from earmark.services.scoring import progress
from earmark.web import responses
from earmark.web.api.experiment_files import as_source, read_upload
from earmark.web.guards import Ctx, FormText, Me, Name, OneFile, experimenter_router

router = experimenter_router()


class NewExperiment(BaseModel):
    """Any other key is one of the method's settings: see `GET /methods`."""

    model_config = ConfigDict(extra="allow")

    name: str
    method: str = Field(examples=["mos"])
    reference: str | None = None


class NewPart(BaseModel):
    """Any other key is one of the method's settings, except those that are `x-shared`: the study has them."""

    model_config = ConfigDict(extra="allow")

    method: str = Field(examples=["similarity"])
    name: str | None = Field(
        default=None, description="Its column in the results table. Default: such as SMOS."
    )


@router.get("/methods")
def list_methods() -> dict[str, dict[str, Any]]:
    """The JSON schema of each method's settings."""
    return {name: settings_model(name).model_json_schema() for name in all_methods()}


@router.post("/experiments", status_code=201)
def create_experiment(new: NewExperiment, context: Ctx, me: Me) -> status.Summary:
    design = {"reference": new.reference, **(new.model_extra or {})}
    return status.summary(context, lifecycle.create(context, new.name, new.method, design, owner_id=me.id))


@router.get("/experiments")
def list_experiments(context: Ctx, me: Me) -> list[status.Summary]:
    """Yours, and those shared with you. A study lists its parts itself."""
    return [status.summary(context, experiment) for experiment in lifecycle.list_all(context, me.id)]


@router.get("/experiments/{id}")
def get_experiment(id: str, context: Ctx) -> status.Status:
    return status.status(context, id)


@router.patch("/experiments/{id}")
def change_experiment(id: str, changes: Annotated[dict[str, Any], Body()], context: Ctx) -> status.Status:
    """Changes the name or settings. `null` restores a default."""
    lifecycle.update(context, id, changes)
    return status.status(context, id)


@router.delete("/experiments/{id}", status_code=204)
def delete_experiment(id: str, context: Ctx, me: Me, confirm: bool = False) -> None:
    """For the owner. One that has ratings needs `confirm=true`, and goes only with all its parts."""
    sharing.require_owner(context, id, me.id, "delete it")
    lifecycle.delete(context, id, with_ratings=confirm)


@router.post("/experiments/{id}/parts", status_code=201)
def add_part(id: str, new: NewPart, context: Ctx) -> status.Summary:
    """A further test on this experiment's audio and behind its link, which makes it a study.

    The part is an experiment too: change it, delete it and get its ratings by its own id.
    """
    return status.summary(
        context, lifecycle.add_part(context, id, new.method, new.model_extra or {}, name=new.name)
    )


@router.post("/experiments/{id}/copy", status_code=201)
def copy_experiment(id: str, context: Ctx, me: Me) -> status.Summary:
    return status.summary(context, lifecycle.copy(context, id, owner_id=me.id))


@router.post("/experiments/{id}/open")
def open_experiment(id: str, context: Ctx) -> status.Status:
    lifecycle.open_test(context, id)
    return status.status(context, id)


@router.post("/experiments/{id}/close")
def close_experiment(id: str, context: Ctx) -> status.Status:
    lifecycle.close_test(context, id)
    return status.status(context, id)


@router.post("/experiments/{id}/stimuli", status_code=201)
def add_stimuli(
    id: str,
    file: OneFile,
    context: Ctx,
    system: FormText = None,
    utterances: UploadFile | None = None,
    anchors: Annotated[list[str] | None, Form()] = None,
) -> uploads.Added:
    """A zip of SYSTEM/UTTERANCE.wav, or one audio file with `system`. All or nothing.

    The zip may hold utterances.csv and its prompts. A table can also be sent beside it, as `utterances`.

    If there are ratings, new systems begin a new round. A test on a scale then needs `anchors`: old systems
    to be rated again beside them, separated by commas.
    """
    table = read_upload(utterances, MAX_UTTERANCE_BYTES) if utterances else None
    return uploads.add_upload(context, id, as_source(file), system, table, [*filter(None, anchors or ())])


@router.put("/experiments/{id}/stimuli", status_code=204, responses={201: {"description": "It is new."}})
def put_stimulus(id: str, system: Name, utterance: Name, file: OneFile, context: Ctx) -> Response:
    """Adds or replaces one stimulus, whatever its file is called. The system `(prompt)` is the prompt."""
    is_new = uploads.put_clip(context, id, system, utterance, as_source(file))
    return Response(status_code=201 if is_new else 204)


@router.get("/experiments/{id}/stimuli")
def check_stimuli(id: str, context: Ctx) -> grid.CheckGrid:
    """The system-by-utterance grid, with each clip's problems and the level at which clips are played."""
    return grid.check_grid(context, id)


@router.delete("/experiments/{id}/stimuli", status_code=204)
def remove_stimuli(id: str, system: Name, context: Ctx, utterance: Name | None = None) -> None:
    """One stimulus, or all of a system's."""
    uploads.remove(context, id, system, utterance)


@router.get("/experiments/{id}/audio")
def hear_stimulus(id: str, system: Name, utterance: Name, context: Ctx, effect: Name = "") -> Response:
    """As listeners hear it."""
    return responses.audio(clips.stimulus_audio(context, id, system, utterance, effect))


def _audio_url(id: str, system: str, utterance: str, effect: str) -> str:
    query = urlencode({"system": system, "utterance": utterance, "effect": effect})
    return f"{responses.api_url()}/experiments/{id}/audio?{query}"


@router.get("/experiments/{id}/preview")
def preview_pages(id: str, context: Ctx) -> list[Page]:
    """The pages that a listener might get. Nothing is stored."""
    return preview.preview(context, id, partial(_audio_url, id))


@router.post("/experiments/{id}/rescore", status_code=204)
def retry_failed_scores(id: str, context: Ctx) -> None:
    progress.retry_failed(context, id)


@router.get("/experiments/{id}/ratings.csv")
async def ratings_table(id: str, context: Ctx) -> Response:
    """Of this one test. A study's parts have their own."""
    name = (await run_in_threadpool(lifecycle.get, context, id)).ratings_file
    return await responses.csv_table(context, experiment_report.ratings_csv, id, name)


@router.get("/experiments/{id}/scores.csv")
async def scores_table(id: str, context: Ctx) -> Response:
    return await responses.csv_table(context, experiment_report.scores_csv, id, "scores.csv")
