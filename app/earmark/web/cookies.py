"""The cookies of a signed-in browser. Listeners get none."""

from typing import Any, Literal

from fastapi import Request, Response

from earmark.services.accounts.access import SignedIn
from earmark.services.accounts.queries import LIFETIME
from earmark.settings import Settings

Kind = Literal["session", "browser"]


def read(request: Request, kind: Kind) -> str:
    return request.cookies.get(_attributes(request, kind)["key"], "")


def remember(request: Request, response: Response, signed_in: SignedIn) -> None:
    secrets: dict[Kind, str] = {"session": signed_in.session, "browser": signed_in.browser}
    for kind, secret in secrets.items():
        seconds = int(LIFETIME[kind].total_seconds())
        response.set_cookie(value=secret, max_age=seconds, **_attributes(request, kind))


def forget_session(request: Request, response: Response) -> None:
    response.delete_cookie(**_attributes(request, "session"))


def _attributes(request: Request, kind: Kind) -> dict[str, Any]:
    settings: Settings = request.app.state.context.settings
    https, path = settings.public_url.startswith("https:"), settings.path_prefix
    # An HTTP page cannot set a cookie with either prefix, and a sibling host cannot set a __Host- one.
    prefix = ("__Secure-" if path else "__Host-") if https else ""
    secure = https or request.scope["scheme"] == "https"
    return {
        "key": f"{prefix}earmark_{kind}",
        "path": path or "/",
        "secure": secure,
        "httponly": True,
        "samesite": "lax",
    }
