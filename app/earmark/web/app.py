"""Puts the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from sqlalchemy import exc
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.errors import EarmarkError
from earmark.services.access import Access
from earmark.services.context import Context
from earmark.services.score_pair import PairScorer
from earmark.web import (
    experiment_api,
    listener_api,
    listener_pages,
    model_api,
    pages,
    panel_api,
    panel_pages,
    report_api,
    report_pages,
    score_api,
    score_pages,
)
from earmark.web.responses import explain

_POLICY = (
    "default-src 'self'; media-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
_SWAGGER_POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


def create_app(context: Context) -> FastAPI:
    pair_scorer = PairScorer()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        pair_scorer.close()

    app = FastAPIOffline(title="Earmark", version=version("earmark"), redoc_url=None, lifespan=lifespan)
    app.state.context, app.state.access, app.state.pair_scorer = context, Access(context), pair_scorer
    for router in (
        listener_api.router,
        listener_pages.public,
        listener_pages.private,
        panel_api.router,
        panel_pages.router,
        experiment_api.router,
        report_api.router,
        report_pages.router,
        score_api.router,
        model_api.router,
        score_pages.router,
        pages.public,
        pages.private,
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("earmark.static", "")]))
    for kind in (
        EarmarkError,
        RequestValidationError,
        HTTPException,
        exc.OperationalError,
        exc.TimeoutError,
        OSError,
    ):
        app.add_exception_handler(kind, explain)
    app.add_middleware(_SafeHeaders)
    return app


class _SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers, path = MutableHeaders(scope=message), scope["path"]
                headers.setdefault("content-security-policy", _SWAGGER_POLICY if path == "/docs" else _POLICY)
                headers.setdefault("cache-control", "no-cache" if path.startswith("/static") else "no-store")
                headers["x-content-type-options"] = "nosniff"
                headers["referrer-policy"] = "same-origin"
            await send(message)

        await self._app(scope, receive, send_with_headers)
