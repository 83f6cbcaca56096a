"""Checks that run before a request's body is read: credentials, origin and size."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.types import Message

from earmark.errors import BadInput, Forbidden, NotSignedIn
from earmark.services.access import Access
from earmark.services.context import Context
from earmark.web.responses import API

SESSION_COOKIE = "earmark_session"
_SMALL_BODY = 2**20


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _access(request: Request) -> Access:
    access: Access = request.app.state.access
    return access


Ctx = Annotated[Context, Depends(_context)]
Gate = Annotated[Access, Depends(_access)]


class PublicRoute(APIRoute):
    """Open to anyone, for small requests."""

    async def admit(self, request: Request) -> int:
        """Raises to refuse; else returns the most bytes that the body may have."""
        return _SMALL_BODY

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        # Not a dependency: FastAPI stores a whole upload before it runs those.
        async def guarded(request: Request) -> Response:
            return await handle(_with_limit(request, await self.admit(request)))

        return guarded


class PrivateRoute(PublicRoute):
    """For the experimenter, by token or by sign-in."""

    async def admit(self, request: Request) -> int:
        access = await _access(request)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            access.check_token(token)
        elif session := request.cookies.get(SESSION_COOKIE):
            refuse_other_sites(request)
            await run_in_threadpool(access.check_session, session)
        else:
            raise NotSignedIn("sign in, or send `Authorization: Bearer TOKEN`")
        if request.headers.get("content-type", "").startswith("multipart/"):
            return (await _context(request)).settings.max_upload_bytes + _SMALL_BODY
        return _SMALL_BODY


def refuse_other_sites(request: Request) -> None:
    """Browsers say where a request comes from, and a page cannot forge that."""
    if request.method in {"GET", "HEAD"}:
        return
    if site := request.headers.get("sec-fetch-site"):
        ours = site in {"same-origin", "none"}
    else:
        origin = request.headers.get("origin")
        ours = origin is None or urlsplit(origin).netloc == request.headers.get("host")
    if not ours:
        raise Forbidden("this request came from another site")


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
