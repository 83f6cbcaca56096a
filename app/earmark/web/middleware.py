"""What every request passes through: safe headers, and the prefix of the public URL."""

from collections.abc import Collection

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.web.responses import POLICY, ROOT

_DEFAULTS = {
    b"content-security-policy": POLICY.encode(),
    b"cache-control": b"no-store",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
}
_STATIC_DEFAULTS = _DEFAULTS | {b"cache-control": b"no-cache"}


class SafeHeaders:
    """A header that the response has already is left as it is."""

    def __init__(self, app: ASGIApp, *, prefix: str) -> None:
        self._app, self._static = app, f"{prefix}/static"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                missing = dict(_STATIC_DEFAULTS if scope["path"].startswith(self._static) else _DEFAULTS)
                for name, _ in message["headers"]:
                    missing.pop(name, None)
                message["headers"] = [*message["headers"], *missing.items()]
            await send(message)

        await self._app(scope, receive, send_with_headers)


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
