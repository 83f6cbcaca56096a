"""The REST calls for plans, and the dashboard's panel on the size of a test."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from earmark.errors import BadInput
from earmark.offline import analyze
from earmark.report.power.plan import Goal
from earmark.report.power.plan_text import plan_sentences, plan_table
from earmark.services.results import planning
from earmark.services.results.processes import apart, apart_in
from earmark.web import responses
from earmark.web.guards import Ctx, PrivateRoute, experimenter_router

router = experimenter_router()
pages = APIRouter(route_class=PrivateRoute, include_in_schema=False)
Difference = Annotated[float | None, Query(gt=0, allow_inf_nan=False)]


class PlanQuery(Goal):
    method: str | None = None
    scale: str | None = None


@router.get("/experiments/{id}/plan")
async def plan_experiment(
    id: str, context: Ctx, difference: Difference = None, question: str | None = None
) -> Response:
    """The listeners and sentences that it takes, by the ratings so far: for every question, or one."""
    return responses.report_file(
        (await apart_in(context, planning.plan_experiment, id, difference, question)).to_json(), "plan.json"
    )


@router.get("/plan")
async def plan(asked: Annotated[PlanQuery, Query()]) -> Response:
    """The listeners and sentences that it takes, from typical variances."""
    made = await apart(analyze.plan, **asked.model_dump())
    return responses.report_file(made.to_json(), "plan.json")


@pages.get("/experiments/{id}/plan")
async def plan_panel(id: str, context: Ctx, difference: Difference = None) -> Response:
    try:
        plan = await apart_in(context, planning.plan_experiment, id, difference)
    except BadInput as problem:
        return responses.page("plan.html", problem=str(problem))
    return responses.page("plan.html", problem=None, lines=plan_sentences(plan), sizes=plan_table(plan))
