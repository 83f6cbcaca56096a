"""The REST calls about an experiment's listeners."""

from fastapi import Response

from earmark.services import panel
from earmark.web import responses
from earmark.web.guards import Ctx, Name, experimenter_router

router = experimenter_router()


@router.get("/experiments/{id}/listeners")
def list_listeners(id: str, context: Ctx) -> list[panel.Member]:
    """Whom to approve, with the reasons, and their answers to the questions before and after."""
    return panel.members(context, id)


@router.get("/experiments/{id}/listeners.csv")
def listeners_table(id: str, context: Ctx) -> Response:
    return responses.csv_download(panel.listeners_csv(context, id), "listeners.csv")


@router.get("/experiments/{id}/checks.csv")
def checks_table(id: str, context: Ctx) -> Response:
    """The answers to headphone, gold and trapping trials."""
    return responses.csv_download(panel.checks_csv(context, id), "checks.csv")


@router.delete("/experiments/{id}/listeners", status_code=204)
def erase_listener(id: str, listener: Name, context: Ctx) -> None:
    """All that is stored of one listener, for good: by name, such as L007, or by participant id."""
    panel.erase(context, id, listener)
