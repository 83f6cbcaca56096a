"""Signing in and out, and the account page."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Form, Request, Response

from earmark.errors import BadInput, NotSignedIn, TooOften
from earmark.services.accounts import api_tokens, passwords
from earmark.services.accounts.access import SPENT_LINK, SignedIn
from earmark.services.accounts.experimenters import User
from earmark.web import cookies
from earmark.web.guards import Ctx, Gate, Me, PrivateRoute, PublicRoute, refuse_other_sites
from earmark.web.responses import page, redirect, refusal, sign_in_page

public = APIRouter(route_class=PublicRoute, include_in_schema=False)
private = APIRouter(route_class=PrivateRoute, include_in_schema=False)
Field = Annotated[str, Form()]
_OWN_PATH = re.compile(r"/\w", re.ASCII)  # //host and /\host lead to other sites


@public.get("/signin")
def sign_in_form(next: str = "/") -> Response:
    return sign_in_page(next=next)


@public.post("/signin")
async def sign_in(
    request: Request, gate: Gate, name: Field = "", password: Field = "", token: Field = "", next: Field = "/"
) -> Response:
    refuse_other_sites(request)
    attempt = partial(gate.sign_in, name, password or token, cookies.read(request, "browser"))
    # One at a time and outside the shared thread pool, so that many sign-ins cannot block listeners.
    turns = request.app.state.sign_in_turns
    return await to_thread.run_sync(_enter, request, attempt, name, next, limiter=turns)


@public.get("/signin/{secret}")
def follow_link(secret: str, request: Request, gate: Gate) -> Response:
    """Looking at an invitation does not use it up: mail and chat programs open the links that they see."""
    if user := gate.invited(secret):
        return _invitation(user)
    return _enter(request, partial(gate.sign_in_with_link, secret))


@public.post("/signin/{secret}")
def accept_invitation(secret: str, request: Request, gate: Gate, password: Field = "") -> Response:
    refuse_other_sites(request)
    if (user := gate.invited(secret)) is None:  # before the cost of a hash
        return sign_in_page(401, problem=SPENT_LINK)
    try:
        return _enter(request, partial(gate.accept_invitation, secret, password))
    except BadInput as problem:
        return _invitation(user, 422, str(problem))


@private.post("/signout")
def sign_out(request: Request, gate: Gate) -> Response:
    gate.sign_out(cookies.read(request, "session"))
    response = redirect("/signin")
    cookies.forget_session(request, response)
    return response


@private.get("/account")
def account(context: Ctx, me: Me) -> Response:
    return page(
        "account/account.html",
        me=me,
        tokens=api_tokens.list_all(context, me.id),
        longest_label=api_tokens.LONGEST_LABEL,
        passwords=passwords,
    )


def _invitation(user: User, status: int = 200, problem: str | None = None) -> Response:
    return page("account/invitation.html", status, name=user.name, problem=problem, passwords=passwords)


def _enter(request: Request, attempt: Callable[[], SignedIn], name: str = "", next: str = "/") -> Response:
    try:
        signed_in = attempt()
    except (NotSignedIn, TooOften) as problem:
        status, detail, headers = refusal(problem)
        return sign_in_page(status, headers, problem=detail, name=name, next=next)
    response = redirect(next if _OWN_PATH.match(next) else "/")
    cookies.remember(request, response, signed_in)
    return response
