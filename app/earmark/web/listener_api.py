"""The listeners' REST calls. The link's code, and then the token, are all they need."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from earmark.services import joining, listening
from earmark.services.pages import Page
from earmark.web import responses
from earmark.web.guards import Ctx, PublicRoute

router = APIRouter(prefix=responses.API, tags=["listener"], route_class=PublicRoute)
TrialId = Annotated[int, Path(ge=0, lt=2**63)]


class Joined(BaseModel):
    token: str


class GivenRating(BaseModel):
    rating: Any = Field(description="One of the trial's `choices`.", examples=[4])
    seconds: float | None = Field(
        default=None, ge=0, le=1e9, description="From the first play to the answer."
    )
    plays: list[Annotated[int, Field(ge=0, le=100_000)]] | None = Field(
        default=None, description="Of each clip."
    )


@router.post("/listen/{code}", status_code=201)
def join(code: str, context: Ctx) -> Joined:
    return Joined(token=joining.join(context, code))


@router.get("/listeners/{token}/page")
def current_page(token: str, context: Ctx) -> Page:
    """The first page with an unanswered trial."""
    return listening.current_page(
        context,
        token,
        lambda trial, button: f"{responses.api_url()}/listeners/{token}/audio/{trial}/{button}",
    )


@router.get("/listeners/{token}/audio/{trial_id}/{button}")
def hear(token: str, trial_id: TrialId, button: int, context: Ctx) -> Response:
    return responses.audio(listening.audio_file(context, token, trial_id, button))


@router.put("/listeners/{token}/ratings/{trial_id}")
def rate(token: str, trial_id: TrialId, given: GivenRating, context: Ctx) -> dict[str, bool]:
    """Answers only once the rating is on disk. Safe to repeat."""
    listening.save_rating(context, token, trial_id, given.rating, seconds=given.seconds, plays=given.plays)
    return {"saved": True}
