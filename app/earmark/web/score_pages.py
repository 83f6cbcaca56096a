"""The pages about objective scores."""

from fastapi import APIRouter

from earmark.web.guards import PrivateRoute

router = APIRouter(route_class=PrivateRoute, include_in_schema=False)
