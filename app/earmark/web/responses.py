"""Pages, downloads, audio and errors as HTTP responses."""

import logging
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from earmark import errors
from earmark.report.templates import templates

API = "/api/v1"
ROOT = ContextVar("root", default="")  # the path prefix under which this request's links must start
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
_MEDIA_TYPES = {"csv": "text/csv", "tex": "application/x-tex", "svg": "image/svg+xml"}
_STATUS = {
    errors.TooLarge: 413,
    errors.BadInput: 422,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Closed: 410,
    errors.NotSignedIn: 401,
    errors.Forbidden: 403,
    errors.TooOften: 429,
}

log = logging.getLogger("earmark")


def api_url() -> str:
    return ROOT.get() + API


def page(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(
        templates().get_template(template).render(root=ROOT.get(), api=api_url(), **values), status
    )


def csv_download(text: str, filename: str) -> Response:
    return _download(text, filename, "text/csv")


def report_file(text: str, name: str) -> Response:
    """The report itself is shown, and its tables and plots are saved."""
    kind = name.rpartition(".")[2]
    if kind == "html":
        return HTMLResponse(text, headers={"content-security-policy": _REPORT_POLICY})
    if kind == "json":
        return Response(text, media_type="application/json")
    return _download(text, name, _MEDIA_TYPES[kind])


def _download(text: str, filename: str, media_type: str) -> Response:
    disposition = f'attachment; filename="{quote(filename)}"'
    return Response(text, media_type=media_type, headers={"content-disposition": disposition})


def audio(path: Path) -> FileResponse:
    # The default validators come from the file, and would show which buttons play the same one.
    blank = {"etag": '"clip"', "last-modified": "Thu, 01 Jan 1970 00:00:00 GMT"}
    return FileResponse(path, media_type="audio/wav", headers=blank)


def status_of(error: errors.EarmarkError) -> int:
    return next(code for kind, code in _STATUS.items() if isinstance(error, kind))


async def explain(request: Request, error: Exception) -> Response:
    """JSON with a `detail` for the API, a page for people."""
    headers: dict[str, str] = {}
    if isinstance(error, errors.EarmarkError):
        status, detail = status_of(error), str(error)
    elif isinstance(error, RequestValidationError):
        status, detail = 422, errors.explain_validation(error.errors())
    elif isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, dict(error.headers or {})
    else:
        log.error("Storage failed: %s", error)
        status, detail = 503, "the database or the disk is not available; try again"
    detail = detail.encode(errors="replace").decode()
    if request.url.path.startswith((API, "/healthz")):
        challenge = {"www-authenticate": "Bearer"} if status == 401 else {}
        return JSONResponse({"detail": detail}, status, headers | challenge)
    if status == 401:
        return RedirectResponse("/signin", 303)
    return page("error.html", status, detail=detail)
