"""The headers that keep every response safe in a browser."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.web.responses import POLICY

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
