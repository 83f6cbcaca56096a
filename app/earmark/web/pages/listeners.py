"""The page about an experiment's listeners."""

from anyio import to_thread
from fastapi import APIRouter, Response

from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.experiments import lifecycle
from earmark.services.results import listener_review
from earmark.services.results.processes import tables
from earmark.web.guards import Ctx, PrivateRoute
from earmark.web.responses import page

router = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@router.get("/experiments/{id}/listeners")
async def listeners(id: str, context: Ctx) -> Response:
    members = await tables.run_in(context, listener_review.members, id)
    return await to_thread.run_sync(_page, context, id, members)


def _page(context: Context, experiment_id: str, members: list[listener_review.Member]) -> Response:
    experiment = lifecycle.get(context, experiment_id)
    return page("listeners.html", experiment=experiment, members=members, erasing=erasure.is_pending(context))
