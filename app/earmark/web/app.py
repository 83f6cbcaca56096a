"""Puts the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from anyio import CapacityLimiter
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route

from earmark.errors import EarmarkError
from earmark.services import startup
from earmark.services.accounts.access import Access
from earmark.services.accounts.rate_limits import PerMinute
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.scoring.single_pair import PairScorer
from earmark.services.steering.watching import steering
from earmark.web import api, pages
from earmark.web.api import listening
from earmark.web.middleware import PublicPaths, SafeHeaders
from earmark.web.responses import explain, static_files

_ROUTERS = (*api.ROUTERS, *pages.ROUTERS)


def create_app(context: Context) -> FastAPI:
    pair_scorer = PairScorer()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with erasure.finishing(context), startup.resuming(context), steering(context):
            yield
        pair_scorer.close()

    app = FastAPIOffline(
        title="Earmark",
        version=version("earmark"),
        docs_url=None,  # its page has an inline script; ours uses the same bundled Swagger UI
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
    )
    app.state.context, app.state.access, app.state.pair_scorer = context, Access(context), pair_scorer
    app.state.new_listeners = PerMinute(context.settings.max_new_listeners, "new listeners at once")
    app.state.sign_in_turns = CapacityLimiter(1)
    listening.add_queues(app)
    for router in _ROUTERS:
        app.include_router(router)
    app.mount("/static", static_files())
    for kind in (
        EarmarkError,
        RequestValidationError,
        HTTPException,
        exc.OperationalError,
        exc.TimeoutError,
        OSError,
    ):
        app.add_exception_handler(kind, explain)
    prefix = context.settings.path_prefix
    routes = [route for holder in (app.router, *_ROUTERS) for route in holder.routes]
    app.add_middleware(SafeHeaders, prefix=prefix)
    app.add_middleware(
        PublicPaths,
        prefix=prefix,
        routes=[route.path_format for route in routes if isinstance(route, Route | Mount)],
    )
    return app
