"""The cookies of a signed-in browser. Listeners get none."""

from typing import Any, Literal

from fastapi import Request, Response

from earmark.services.accounts.access import SignedIn
from earmark.services.accounts.credentials import LIFE
from earmark.settings import Settings

Kind = Literal["session", "browser"]


def read(request: Request, kind: Kind) -> str:
    return request.cookies.get(_described(request, kind)["key"], "")


def remember(request: Request, response: Response, signed_in: SignedIn) -> None:
    secrets: dict[Kind, str] = {"session": signed_in.session, "browser": signed_in.browser}
    for kind, secret in secrets.items():
        response.set_cookie(
            value=secret, max_age=int(LIFE[kind].total_seconds()), **_described(request, kind)
        )


def forget_session(request: Request, response: Response) -> None:
    response.delete_cookie(**_described(request, "session"))


def _described(request: Request, kind: Kind) -> dict[str, Any]:
    settings: Settings = request.app.state.context.settings
    https, path = settings.public_url.startswith("https:"), settings.path_prefix
    # Browsers let no HTTP page set a cookie with either of these names, and no sibling host a __Host- one.
    guard = ("__Secure-" if path else "__Host-") if https else ""
    secure = https or request.scope["scheme"] == "https"
    return {
        "key": f"{guard}earmark_{kind}",
        "path": path or "/",
        "secure": secure,
        "httponly": True,
        "samesite": "lax",
    }
