"""Checks that run before a request's body is read: credentials, ownership, origin, rate and size."""

import re
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response, UploadFile, params
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.types import Message

from earmark.errors import BadInput, Forbidden, NotSignedIn
from earmark.services.accounts.access import Access
from earmark.services.accounts.experimenters import User
from earmark.services.core.context import Context
from earmark.services.experiments import sharing
from earmark.services.scoring import inversion_models
from earmark.web import cookies
from earmark.web.responses import API

_JOIN = API + "/listen/{code}"
_OWNED: dict[str, Callable[[Context, str, int], None]] = {
    "experiments": sharing.require_visible,
    "models": inversion_models.require_own,
}
_SMALL_BODY = 2**20


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _access(request: Request) -> Access:
    access: Access = request.app.state.access
    return access


async def _me(request: Request) -> User:
    user: User = request.state.user
    return user


Ctx = Annotated[Context, Depends(_context)]
Gate = Annotated[Access, Depends(_access)]
Me = Annotated[User, Depends(_me)]  # on a PrivateRoute


class PublicRoute(APIRoute):
    """Open to anyone, for small requests."""

    async def admit(self, request: Request) -> int:
        """Raises to refuse; else returns the most bytes that the body may have."""
        if self.path == _JOIN and request.method == "POST":
            request.app.state.new_listeners.count(request.path_params["code"])
        return _SMALL_BODY

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        # Not a dependency: FastAPI stores a whole upload before it runs those.
        async def guarded(request: Request) -> Response:
            return await handle(_with_limit(request, await self.admit(request)))

        return guarded


class PrivateRoute(PublicRoute):
    """Needs a token or a sign-in, and access to each experiment or model that the path names."""

    async def admit(self, request: Request) -> int:
        context, access, token = await _context(request), await _access(request), _bearer_token(request)
        if token:
            await access.wait_turn(token)
        request.state.user = await run_in_threadpool(self._caller, request, context, access, token)
        # A route that expects JSON would read a body of any type into memory.
        takes_json = self.body_field and not isinstance(self.body_field.field_info, params.Form)
        if request.headers.get("content-type", "").startswith("multipart/") and not takes_json:
            return context.settings.max_upload_bytes + _SMALL_BODY
        return _SMALL_BODY

    def _caller(self, request: Request, context: Context, access: Access, token: str | None) -> User:
        if token is not None:
            user = access.check_token(token)
        elif session := cookies.read(request, "session"):
            refuse_other_sites(request)
            user = access.check_session(session)
        else:
            raise NotSignedIn("sign in, or send `Authorization: Bearer TOKEN`")
        for kind, parameter in re.findall(r"/(\w+)/{(\w+)", self.path):
            if require := _OWNED.get(kind):
                require(context, request.path_params[parameter], user.id)
        return user


def _bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else None


def refuse_other_sites(request: Request) -> None:
    """Browsers say where a request comes from, and a page cannot forge that."""
    if request.method in {"GET", "HEAD"}:
        return
    if site := request.headers.get("sec-fetch-site"):
        same_site = site in {"same-origin", "none"}
    else:
        origin = request.headers.get("origin")
        same_site = origin is None or _is_our_origin(origin, request)
    if not same_site:
        raise Forbidden("this request came from another site")


def _is_our_origin(origin: str, request: Request) -> bool:
    """Accepts the Host header's host, or the public URL with its scheme: a proxy may replace Host."""
    public: str = request.app.state.context.settings.origin
    host = origin.partition("://")[2]
    return origin == public if host == public.partition("://")[2] else host == request.headers.get("host")


def _with_limit(request: Request, limit: int) -> Request:
    too_large = HTTPException(413, f"the request is larger than the limit of {max(1, limit // 2**20 - 1)} MB")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return Request(request.scope, receive)


Name = Annotated[str, Query(pattern=r"^[^\x00]*$")]


async def _one_file(file: UploadFile, request: Request) -> UploadFile:
    if len((await request.form()).getlist("file")) > 1:  # FastAPI would keep the last, and drop the rest
        raise BadInput("send one `file` a request; put several in a zip")
    return file


FormText = Annotated[str | None, Form()]
OneFile = Annotated[UploadFile, Depends(_one_file)]


def experimenter_router() -> APIRouter:
    # The dependency only describes the token at /docs; PrivateRoute checks it.
    token = Depends(HTTPBearer(auto_error=False))
    return APIRouter(prefix=API, tags=["experimenter"], route_class=PrivateRoute, dependencies=[token])
