"""The listeners' REST calls. The link's code, and then the token, are all they need."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, FastAPI, Header, Path, Query, Request, Response
from pydantic import BaseModel, Field, TypeAdapter

from earmark.services.listening import answering, fetching, joining
from earmark.services.listening.pages import Page
from earmark.web import responses
from earmark.web.batching import Batcher
from earmark.web.guards import PublicRoute

_RENDERS = 4  # of clips that nobody has heard yet
_PAGE = TypeAdapter(Page)


def add_queues(app: FastAPI) -> None:
    """Each kind of call queues apart, so that a rush of new listeners holds up neither pages nor answers."""
    state, context = app.state, app.state.context
    state.save_rating = Batcher(partial(answering.save_ratings, context), largest=500)
    state.seal_run = Batcher(partial(answering.seal_runs, context), largest=500)
    state.join = Batcher(partial(joining.join_all, context), largest=10)  # on SQLite, answers wait for it
    state.find_page = Batcher(partial(fetching.current_pages, context), largest=200)
    state.find_clip = Batcher(partial(fetching.find_clips, context), largest=50)
    state.renders = CapacityLimiter(_RENDERS)


router = APIRouter(prefix=responses.API, tags=["listener"], route_class=PublicRoute)
TrialId = Annotated[int, Path(ge=0, lt=2**63)]
JoinKey = Annotated[
    str | None, Header(min_length=16, max_length=200, description="Random. A repeat gives the same token.")
]
Left = Annotated[
    int | None,
    Query(ge=0, description="The `number` of the last page left, or 0. A later one stays, though answered."),
]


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
    sequence: int | None = Field(
        default=None,
        ge=0,
        lt=2**53,
        description="The page's, plus the milliseconds since. One below the stored one gets 409.",
    )


class Saved(BaseModel):
    saved: bool


@router.post("/listen/{code}", status_code=201)
async def join(code: str, request: Request, idempotency_key: JoinKey = None) -> Joined:
    """Takes the query of the listener's link, such as `?PROLIFIC_PID=...`."""
    link = joining.Link(code, dict(request.query_params), idempotency_key)
    return Joined(token=await request.app.state.join(link))


@router.get("/listeners/{token}/page", response_model=Page)
async def current_page(token: str, request: Request, left: Left = None) -> Response:
    """The first page with an unanswered trial. Once it has answered `done`, no answer can change."""
    audio = f"{responses.api_url()}/listeners/{token}/audio"
    wanted = fetching.PageWanted(token, lambda trial, button: f"{audio}/{trial}/{button}", left)
    while (page := await request.app.state.find_page(wanted)) is None:
        await request.app.state.seal_run(token)
    if left is not None:
        page = replace(page, sequence=answering.current_sequence())
    return Response(_PAGE.dump_json(page), media_type="application/json")


@router.get("/listeners/{token}/audio/{trial_id}/{button}")
async def hear(token: str, trial_id: TrialId, button: int, request: Request) -> Response:
    state = request.app.state
    clip = await state.find_clip(fetching.ClipWanted(token, trial_id, button))
    if clip.content is None or "range" in request.headers:
        return responses.audio(await to_thread.run_sync(clip.file, limiter=state.renders))
    return responses.audio(clip.content)


@router.put("/listeners/{token}/ratings/{trial_id}")
async def rate(token: str, trial_id: TrialId, given: GivenRating, request: Request) -> Saved:
    """Answers only once the rating is on disk. Safe to repeat while its page is open.

    Once a later page has an answer, or the page has said `done`, it gets 409 whatever its value.
    """
    await request.app.state.save_rating(answering.Given(token, trial_id, **vars(given)))
    return Saved(saved=True)
