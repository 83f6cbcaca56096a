"""The REST calls about an experiment's listeners."""

from fastapi import Request, Response

from earmark.errors import BadInput
from earmark.services.experiments import sharing
from earmark.services.results import listener_review
from earmark.services.results.processes import tables
from earmark.web import responses
from earmark.web.guards import Ctx, Me, experimenter_router

router = experimenter_router()


@router.get("/experiments/{id}/listeners")
async def list_listeners(id: str, context: Ctx) -> list[listener_review.Member]:
    """Whom to approve, with the reasons, and their answers to the questions before and after."""
    return await tables.run_in(context, listener_review.members, id)


@router.get("/experiments/{id}/listeners.csv")
async def listeners_table(id: str, context: Ctx) -> Response:
    return await responses.csv_table(context, listener_review.listeners_csv, id, "listeners.csv")


@router.get("/experiments/{id}/checks.csv")
async def checks_table(id: str, context: Ctx) -> Response:
    """The answers to headphone, gold and trapping trials."""
    return await responses.csv_table(context, listener_review.checks_csv, id, "checks.csv")


@router.delete("/experiments/{id}/listeners", status_code=204)
def erase_listener(
    id: str,
    request: Request,
    context: Ctx,
    me: Me,
    name: str | None = None,
    participant: str | None = None,
    listener: str | None = None,
) -> None:
    """All that is stored of one listener, for good: by `name`, such as L007, or by `participant` id.

    `listener` takes either, and answers 409 if it matches two people.
    """
    sharing.require_owner(context, id, me.id, "erase a listener")
    # FastAPI keeps only the last of a repeated parameter, so only one of several would be erased.
    if sum(len(request.query_params.getlist(key)) for key in ("name", "participant", "listener")) != 1:
        raise BadInput("say whom to erase, one person a call, with `name`, `participant` or `listener`")
    if listener is not None:
        name = participant = listener
    listener_review.erase(context, id, name=name, participant=participant)
