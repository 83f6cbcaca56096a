"""The pages about results: ratings from elsewhere, an experiment's table, its listeners and its size."""

from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Form, Response

from earmark.errors import BadInput
from earmark.methods import all_methods
from earmark.report.power.plan_text import plan_sentences, plan_table
from earmark.report.results.build import Layout
from earmark.report.wording import split_interval
from earmark.services.core import erasure
from earmark.services.experiments import lifecycle
from earmark.services.results import listener_review, planning, status
from earmark.services.results.answer import answer
from earmark.services.results.processes import apart_in, tables
from earmark.web.api.reports import Amount, Upload, report_of
from earmark.web.guards import Ctx, Me, Name, PrivateRoute
from earmark.web.responses import page

router = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@router.get("/analyze")
def upload_page() -> Response:
    return page("analyze.html", methods=all_methods().values())


@router.post("/analyze")
async def uploaded_report(upload: Annotated[Upload, Form()], download: bool = False) -> Response:
    return await report_of(upload, "report.html", download=download)


@router.get("/experiments/{id}/results")
async def results_section(id: str, context: Ctx, by: Name = "", measures: Name = "") -> Response:
    try:
        made = await apart_in(context, answer, id, Layout.typed(measures, by))
    except BadInput as problem:
        return page("experiment/results.html", problem=str(problem))
    values = {"answer": made, "id": id, "by": by, "measures": measures, "split_interval": split_interval}
    return await to_thread.run_sync(partial(page, "experiment/results.html", problem=None, **values))


@router.get("/experiments/{id}/listeners-needed")
async def listeners_needed(id: str, context: Ctx) -> Response:
    try:
        need = await apart_in(context, planning.listeners_needed, id)
    except BadInput as problem:
        need = planning.Need(None, f"There is no plan: {problem}.")
    return page("experiment/listeners_needed.html", id=id, need=need)


@router.get("/experiments/{id}/plan")
async def plan_section(
    id: str, context: Ctx, difference: Amount = None, minutes: Amount = None, pay: Amount = None
) -> Response:
    try:
        plan = await apart_in(context, planning.plan_experiment, id, difference, minutes=minutes, pay=pay)
    except BadInput as problem:
        return page("experiment/plan.html", problem=str(problem))
    shown = {"lines": plan_sentences(plan), "sizes": plan_table(plan), "stops_early": plan.goal.stop_early}
    return page("experiment/plan.html", problem=None, **shown)


@router.get("/experiments/{id}/listeners")
async def listeners(id: str, context: Ctx, me: Me) -> Response:
    members = await tables.run_in(context, listener_review.members, id)

    def render() -> Response:
        experiment = lifecycle.get(context, id)
        return page(
            "experiment/listeners.html",
            experiment=experiment,
            study=lifecycle.get_home(context, id),
            status=status.status(context, id),
            of_listeners=True,
            typical_difference=planning.typical_difference(experiment),
            me=me,
            members=members,
            erasing=erasure.is_pending(context),
        )

    return await to_thread.run_sync(render)
