"""The page for ratings from elsewhere, and the dashboard's panel on the size of a test."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from earmark.errors import BadInput
from earmark.methods import all_methods
from earmark.report.plan_text import plan_sentences
from earmark.report.tables import plan_table
from earmark.services import results
from earmark.services.reporting import apart_in
from earmark.web.guards import Ctx, PrivateRoute
from earmark.web.report_api import Difference, Upload, report_of
from earmark.web.responses import page

router = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@router.get("/analyze")
def upload_page() -> Response:
    return page("analyze.html", methods=all_methods().values())


@router.post("/analyze")
async def uploaded_report(upload: Annotated[Upload, Form()]) -> Response:
    return await report_of(upload, "report.html")


@router.get("/experiments/{id}/plan")
async def plan_panel(id: str, context: Ctx, difference: Difference = None) -> Response:
    try:
        plan = await apart_in(context, results.plan, id, difference)
    except BadInput as problem:
        return page("plan.html", problem=str(problem))
    return page("plan.html", problem=None, lines=plan_sentences(plan), sizes=plan_table(plan))
