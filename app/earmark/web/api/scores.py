"""The REST calls about objective scores."""

from typing import Annotated, Any, Literal

from fastapi import Body, Form, Request, Response, UploadFile

from earmark.formats.corpus.sources import upload_entries
from earmark.formats.tables.limits import MAX_TABLE_BYTES, check_table_size
from earmark.formats.tables.sheets import File
from earmark.metrics.table import ScoreRow
from earmark.services.core.score_settings import ScoreSettings
from earmark.services.experiments import lifecycle
from earmark.services.results.processes import tables
from earmark.services.scoring import annotations, inversion_models, outside_uploads, views
from earmark.services.scoring.single_pair import PairScorer, save_upload
from earmark.web.guards import Ctx, FormText, Me, Name, OneFile, experimenter_router

router = experimenter_router()


@router.post("/score")
def score_pair(reference: UploadFile, test: UploadFile, request: Request, context: Ctx) -> ScoreRow:
    """The scores of one pair. Nothing is stored."""
    scorer: PairScorer = request.app.state.pair_scorer
    with context.audio.workspace() as folder:
        return scorer.score(
            save_upload(reference.file, reference.filename or "upload", folder / "reference"),
            save_upload(test.file, test.filename or "upload", folder / "test"),
        )


@router.get("/experiments/{id}/scoring")
def scoring_settings(id: str, context: Ctx) -> ScoreSettings:
    return lifecycle.get_home(context, id).scoring


@router.patch("/experiments/{id}/scoring")
def change_scoring(
    id: str, changes: Annotated[dict[str, Any], Body()], context: Ctx, me: Me
) -> ScoreSettings:
    """Scores that depend on a changed setting are computed again. `null` restores a default."""
    inversion_models.require_attachable(context, changes.get("inversion"), id, me.id)
    return lifecycle.update_scoring(context, id, changes)


@router.post("/experiments/{id}/labels", status_code=201)
def add_labels(id: str, file: OneFile, context: Ctx, tier: FormText = None) -> annotations.Attached:
    """The reference's pitch events: one label file named after its utterance, or a zip of them."""
    return annotations.add_labels(context, id, file.file, file.filename or "upload", tier=tier)


@router.delete("/experiments/{id}/labels", status_code=204)
def remove_labels(id: str, context: Ctx) -> None:
    annotations.remove(context, id, "labels")


@router.post("/experiments/{id}/contours", status_code=201)
def add_contours(
    id: str,
    file: OneFile,
    context: Ctx,
    system: FormText = None,
    frame_ms: Annotated[float | None, Form()] = None,
) -> annotations.Attached:
    """F0 to use in place of the tracker's: a zip of SYSTEM/UTTERANCE.f0, or files of one `system`."""
    return annotations.add_contours(
        context, id, file.file, file.filename or "upload", system=system, frame_ms=frame_ms
    )


@router.delete("/experiments/{id}/contours", status_code=204)
def remove_contours(id: str, context: Ctx) -> None:
    annotations.remove(context, id, "contour")


@router.post("/experiments/{id}/ema", status_code=201)
def add_ema(id: str, file: OneFile, context: Ctx) -> annotations.Attached:
    """The reference's measured articulation: one file named after its utterance, or a zip of them."""
    return annotations.add_ema(context, id, upload_entries(file.file, file.filename or "upload"))


@router.delete("/experiments/{id}/ema", status_code=204)
def remove_ema(id: str, context: Ctx) -> None:
    annotations.remove(context, id, "ema")


@router.post("/experiments/{id}/outside-scores", status_code=201)
async def add_outside_scores(
    id: str, file: OneFile, context: Ctx, system: FormText = None, pattern: FormText = None
) -> outside_uploads.AttachedScores:
    """Another tool's scores for each stimulus, in any form that `earmark analyze --scores` reads.

    All or nothing. For the systems that the file scores, each column replaces the one of its name.
    `system`: the one that the whole file is about. `pattern`: of its ids, such as {system}_{utterance}.
    """
    table = File(file.filename or "upload", await file.read(MAX_TABLE_BYTES + 1))
    check_table_size(len(table.data), table.name)
    return await tables.run_in(context, outside_uploads.attach, id, table, system, pattern)


@router.delete("/experiments/{id}/outside-scores", status_code=204)
def remove_outside_scores(id: str, context: Ctx, column: Name | None = None) -> None:
    """One column, or all."""
    outside_uploads.remove(context, id, column)


@router.get("/experiments/{id}/plot.png")
def plot_stimulus(
    id: str,
    system: Name,
    utterance: Name,
    request: Request,
    context: Ctx,
    of: Literal["f0", "articulation"] = "f0",
) -> Response:
    """A stimulus's F0 against the reference's, with the events and the alignment; or its articulation."""
    picture = views.plot(context, request.app.state.pair_scorer, id, system, utterance, of)
    return Response(picture, media_type="image/png")
