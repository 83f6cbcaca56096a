"""The REST calls for reports and plans."""

from typing import Annotated

from fastapi import Depends, Form, Query, Response, UploadFile
from pydantic import BeforeValidator, Field

from earmark.errors import BadInput
from earmark.formats.tables.sheets import File, check_table_size
from earmark.offline import planning as offline
from earmark.offline.ratings import preview, reading
from earmark.offline.ratings.options import Options
from earmark.report.power.plan import Goal
from earmark.report.results.build import Layout
from earmark.services.results import experiment_report, planning
from earmark.services.results.processes import apart, apart_in
from earmark.web import responses
from earmark.web.guards import Ctx, Name, experimenter_router

router = experimenter_router()
# A form sends its empty fields too.
Amount = Annotated[float | None, BeforeValidator(lambda text: text or None), Query()]


class Upload(Options):
    """The options are those of `earmark analyze`."""

    ratings: list[UploadFile] = Field(default=[], description="Without `names`, batches of one test.")
    scores: list[UploadFile] = Field(default=[], description="They are enough without ratings.")
    utterances: list[UploadFile] = Field(default=[], max_length=1)
    output: str = Field(
        default="report.json",
        description="Or report.html, reading.json, or a table or plot: systems.tex.",
    )


async def _layout(
    by: Annotated[Name, Query(description=Options.model_fields["by"].description)] = "",
    measures: Annotated[Name, Query(description=Options.model_fields["measures"].description)] = "",
) -> Layout:
    return Layout.typed(measures, by)


AskedLayout = Annotated[Layout, Depends(_layout)]


@router.get("/experiments/{id}/report.json")
async def report_json(id: str, context: Ctx, layout: AskedLayout) -> Response:
    return await report_part(id, "report.json", context, layout)


@router.get("/experiments/{id}/report.html")
async def report_html(id: str, context: Ctx, layout: AskedLayout, download: bool = False) -> Response:
    """With `download`, it has no players, which work only in the service."""
    if not download:
        return await report_part(id, "report.html", context, layout)
    made = await apart_in(context, experiment_report.report_file, id, "report.html", layout=layout)
    return responses.report_file(made, "report.html", download=True)


@router.get("/experiments/{id}/report/{table}")
async def report_part(id: str, table: str, context: Ctx, layout: AskedLayout) -> Response:
    """A table as CSV, LaTeX or Markdown, or a plot as SVG: `results.tex`, `systems.csv`, `means.svg`.

    With several questions, the name of a question's file starts with its name: `naturalness.means.svg`.
    """
    audio = f"{responses.api_url()}/experiments/{id}/audio"
    made = await apart_in(context, experiment_report.report_file, id, table, audio, layout)
    return responses.report_file(made, table)


@router.post("/analyze")
async def analyze(upload: Annotated[Upload, Form(media_type="multipart/form-data")]) -> Response:
    """The report for ratings, scores or both, from any tool. Nothing is stored."""
    return await report_of(upload, upload.output)


async def report_of(upload: Upload, output: str, *, download: bool = False) -> Response:
    options = Options(**upload.model_dump(include=set(Options.model_fields)))
    uploads = (upload.ratings, upload.scores, upload.utterances)
    check_table_size(sum(file.size or 0 for files in uploads for file in files), "the files together")
    ratings, scores, utterances = [await _received(files) for files in uploads]
    if output == "reading.json":
        if not ratings:
            raise BadInput("send a file of ratings")
        return responses.report_file(await apart(preview.preview, ratings, options), output)
    made = await apart(reading.report_file, ratings, scores, options, output, *utterances)
    return responses.report_file(made, output, download=download)


async def _received(uploads: list[UploadFile]) -> list[File]:
    """A form sends an empty file without a name where none was chosen."""
    return [File(one.filename or "upload", await one.read()) for one in uploads if one.filename or one.size]


class PlanQuery(Goal):
    method: str | None = None
    scale: str | None = None


@router.get("/experiments/{id}/plan")
async def plan_experiment(
    id: str,
    context: Ctx,
    difference: Amount = None,
    question: str | None = None,
    minutes: Amount = None,
    pay: Amount = None,
) -> Response:
    """The listeners and sentences that it takes, by the ratings so far: for every question, or one.

    With `minutes` of all listeners together, or else with a `budget` in the settings, it says what that can
    find. `pay` is for an hour, and gives the cost.
    """
    made = await apart_in(
        context, planning.plan_experiment, id, difference, question, minutes=minutes, pay=pay
    )
    return responses.report_file(made.to_json(), "plan.json")


@router.get("/plan")
async def plan(asked: Annotated[PlanQuery, Query()]) -> Response:
    """The listeners and sentences that it takes, or what `minutes` can find, from typical variances."""
    made = await apart(offline.plan, **asked.model_dump())
    return responses.report_file(made.to_json(), "plan.json")
