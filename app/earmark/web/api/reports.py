"""The REST calls for reports."""

from typing import Annotated

from fastapi import Form, Response, UploadFile
from pydantic import Field

from earmark.formats.tables.sheets import File, check_table_size
from earmark.offline import outside_ratings, reading_preview
from earmark.offline.reading_options import Options
from earmark.services.results import experiment_report
from earmark.services.results.processes import apart, apart_in
from earmark.web import responses
from earmark.web.guards import Ctx, experimenter_router

router = experimenter_router()


class Upload(Options):
    """The options are those of `earmark analyze`."""

    ratings: list[UploadFile] = Field(min_length=1, description="Several are batches of one test.")
    scores: list[UploadFile] = Field(default=[])
    output: str = Field(
        default="report.json",
        description="Or report.html, reading.json, or a table or plot: systems.tex.",
    )


@router.get("/experiments/{id}/report.json")
async def report_json(id: str, context: Ctx) -> Response:
    return await report_part(id, "report.json", context)


@router.get("/experiments/{id}/report.html")
async def report_html(id: str, context: Ctx) -> Response:
    return await report_part(id, "report.html", context)


@router.get("/experiments/{id}/report/{table}")
async def report_part(id: str, table: str, context: Ctx) -> Response:
    """A table as CSV or LaTeX, or a plot as SVG: `systems.csv`, `systems.tex`, `means.svg`.

    With several questions, the name starts with the question's: `naturalness.means.svg`.
    """
    return responses.report_file(await apart_in(context, experiment_report.report_file, id, table), table)


@router.post("/analyze")
async def analyze(upload: Annotated[Upload, Form(media_type="multipart/form-data")]) -> Response:
    """The report for ratings from any tool. Nothing is stored."""
    return await report_of(upload, upload.output)


async def report_of(upload: Upload, output: str) -> Response:
    options = Options(**upload.model_dump(include=set(Options.model_fields)))
    check_table_size(sum(file.size or 0 for file in [*upload.ratings, *upload.scores]), "the files together")
    ratings = [await _received(file) for file in upload.ratings]
    if output == "reading.json":
        return responses.report_file(await apart(reading_preview.preview, ratings, options), output)
    scores = [await _received(file) for file in upload.scores if file.filename]  # a form sends an empty one
    return responses.report_file(
        await apart(outside_ratings.report_file, ratings, scores, options, output), output
    )


async def _received(upload: UploadFile) -> File:
    return File(upload.filename or "upload", await upload.read())
