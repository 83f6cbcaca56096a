"""The page for ratings from elsewhere."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from earmark.methods import all_methods
from earmark.web.api.reports import Upload, report_of
from earmark.web.guards import PrivateRoute
from earmark.web.responses import page

router = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@router.get("/analyze")
def upload_page() -> Response:
    return page("analyze.html", methods=all_methods().values())


@router.post("/analyze")
async def uploaded_report(upload: Annotated[Upload, Form()]) -> Response:
    return await report_of(upload, "report.html")
