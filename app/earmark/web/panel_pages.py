"""The page about an experiment's listeners."""

from fastapi import APIRouter, Response

from earmark.services import experiments, panel
from earmark.web.guards import Ctx, PrivateRoute
from earmark.web.responses import page

router = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@router.get("/experiments/{id}/listeners")
def listeners(id: str, context: Ctx) -> Response:
    return page("listeners.html", experiment=experiments.get(context, id), members=panel.members(context, id))
