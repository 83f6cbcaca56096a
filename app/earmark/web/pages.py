"""The HTML pages. What they change, they change through the REST calls."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from earmark.errors import NotSignedIn
from earmark.formats.stimuli import AUDIO_SUFFIXES
from earmark.methods import all_methods
from earmark.services import checks, experiments, status
from earmark.services.access import SESSION_LIFE
from earmark.services.context import Context
from earmark.web.forms import settings_form
from earmark.web.guards import SESSION_COOKIE, Ctx, Gate, PrivateRoute, PublicRoute, refuse_other_sites
from earmark.web.responses import page

public = APIRouter(route_class=PublicRoute, include_in_schema=False)
private = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@public.get("/healthz")
def health(context: Ctx) -> dict[str, str]:
    status.check_ready(context)
    return {"status": "ok"}


@public.get("/signin")
def sign_in_page() -> Response:
    return page("signin.html", problem=None)


@public.post("/signin")
def sign_in(request: Request, context: Ctx, gate: Gate, token: Annotated[str, Form()] = "") -> Response:
    refuse_other_sites(request)
    try:
        return _signed_in(context, gate.sign_in_with_token(token))
    except NotSignedIn as problem:
        return page("signin.html", 401, problem=str(problem))


@public.get("/signin/{secret}")
def sign_in_once(secret: str, context: Ctx, gate: Gate) -> Response:
    try:
        return _signed_in(context, gate.sign_in_with_link(secret))
    except NotSignedIn as problem:
        return page("signin.html", 401, problem=str(problem))


@private.post("/signout")
def sign_out(request: Request, gate: Gate) -> Response:
    gate.sign_out(request.cookies.get(SESSION_COOKIE, ""))
    response = RedirectResponse("/signin", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


@private.get("/")
def home(context: Ctx) -> Response:
    return page("home.html", experiments=experiments.list_all(context), methods=all_methods().values())


@private.get("/experiments/{id}")
def dashboard(id: str, context: Ctx) -> Response:
    experiment = experiments.get(context, id)
    return page(
        "experiment.html",
        experiment=experiment,
        status=status.status(context, id),
        grid=checks.check_grid(context, id),
        fields=settings_form(experiment),
        limits=context.settings,
        audio_suffixes=sorted(AUDIO_SUFFIXES),
    )


@private.get("/experiments/{id}/progress")
def progress(id: str, context: Ctx) -> Response:
    return page("progress.html", status=status.status(context, id))


def _signed_in(context: Context, session: str) -> Response:
    response = RedirectResponse("/", 303)
    secure = context.settings.public_url.startswith("https:")
    life = int(SESSION_LIFE.total_seconds())
    response.set_cookie(SESSION_COOKIE, session, max_age=life, httponly=True, samesite="lax", secure=secure)
    return response
