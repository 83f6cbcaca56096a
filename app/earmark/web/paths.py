"""Finds the route for a path, whether or not a proxy has stripped the public URL's prefix from it."""

from collections.abc import Collection

from starlette.types import ASGIApp, Receive, Scope, Send

from earmark.web.responses import ROOT


class PublicPaths:
    def __init__(self, app: ASGIApp, *, prefix: str, routes: Collection[str]) -> None:
        self._app, self._prefix, self._routes = app, prefix, frozenset(routes)
        self._first_parts = {route.split("/")[1] for route in routes}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = scope["path"]
            if self._prefix:
                ROOT.set(self._prefix)
                scope["root_path"], path = self._prefix, self._without_prefix(path)
            # A redirect for a trailing slash would have to trust the proxy's Host and scheme.
            scope["path"] = self._prefix + (path.rstrip("/") or "/")
        await self._app(scope, receive, send)

    def _without_prefix(self, path: str) -> str:
        if path == self._prefix and path not in self._routes:
            return "/"
        # Under the prefix /listen, /listen/signin still has it, and /listen/CODE has lost it.
        rest = path.removeprefix(self._prefix)
        return rest if rest.startswith("/") and rest.split("/")[1] in self._first_parts else path
