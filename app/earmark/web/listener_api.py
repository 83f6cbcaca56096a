"""The listeners' REST calls. The link's code, and then the token, are all they need."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Path, Request, Response
from pydantic import BaseModel, Field, TypeAdapter

from earmark.services import answering, joining, listening
from earmark.services.pages import Page
from earmark.web import responses
from earmark.web.batching import Batcher
from earmark.web.guards import PublicRoute

_READERS = 4  # more threads only contend for the GIL
_PAGE = TypeAdapter(Page)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Each kind of call queues apart, so that a rush of new listeners holds up neither pages nor answers."""
    app.state.save_rating = Batcher(partial(answering.save_ratings, app.state.context))
    app.state.joins, app.state.pages, app.state.clips = map(CapacityLimiter, (1, _READERS, _READERS))
    yield


router = APIRouter(prefix=responses.API, tags=["listener"], route_class=PublicRoute, lifespan=_lifespan)
TrialId = Annotated[int, Path(ge=0, lt=2**63)]


class Joined(BaseModel):
    token: str


class GivenRating(BaseModel):
    rating: Any = Field(
        description="One of the trial's `choices`; what is typed, if it has none.", examples=[4]
    )
    seconds: float | None = Field(
        default=None, ge=0, le=1e9, description="From the first play to the answer."
    )
    plays: list[Annotated[int, Field(ge=0, le=100_000)]] | None = Field(
        default=None, description="Of each clip."
    )
    comment: Any = Field(default=None, description="Text.", examples=["A click near the end."])


class Saved(BaseModel):
    saved: bool


@router.post("/listen/{code}", status_code=201)
async def join(code: str, request: Request) -> Joined:
    """Takes the query of the listener's link, such as `?PROLIFIC_PID=...`."""
    state, query = request.app.state, dict(request.query_params)
    return Joined(
        token=await to_thread.run_sync(joining.join, state.context, code, query, limiter=state.joins)
    )


@router.get("/listeners/{token}/page", response_model=Page)
async def current_page(token: str, request: Request) -> Response:
    """The first page with an unanswered trial."""
    state, audio = request.app.state, f"{responses.api_url()}/listeners/{token}/audio"
    page = await to_thread.run_sync(
        listening.current_page,
        state.context,
        token,
        lambda trial, button: f"{audio}/{trial}/{button}",
        limiter=state.pages,
    )
    return Response(_PAGE.dump_json(page), media_type="application/json")


@router.get("/listeners/{token}/audio/{trial_id}/{button}")
async def hear(token: str, trial_id: TrialId, button: int, request: Request) -> Response:
    state, whole = request.app.state, "range" not in request.headers
    return await to_thread.run_sync(
        lambda: responses.audio(listening.audio_file(state.context, token, trial_id, button), whole=whole),
        limiter=state.clips,
    )


@router.put("/listeners/{token}/ratings/{trial_id}")
async def rate(token: str, trial_id: TrialId, given: GivenRating, request: Request) -> Saved:
    """Answers only once the rating is on disk. Safe to repeat."""
    await request.app.state.save_rating(answering.Given(token, trial_id, **vars(given)))
    return Saved(saved=True)
