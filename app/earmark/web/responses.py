"""Pages, downloads, audio and errors as HTTP responses."""

import gzip
import logging
import mimetypes
import os
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from io import BytesIO
from typing import IO, Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from earmark import errors
from earmark.formats.archives import file_chunks
from earmark.report.output.templates import templates
from earmark.report.wording import number
from earmark.services.accounts.rate_limits import LimitReached
from earmark.services.core.context import Context
from earmark.services.results.processes import packed_table, tables
from earmark.web import cookies

API = "/api/v1"
ROOT = ContextVar("root", default="")  # the path prefix under which this request's links must start
_ALWAYS = "object-src 'none'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
POLICY = f"default-src 'self'; media-src 'self' blob:; {_ALWAYS}"
DATA_IMAGES_POLICY = f"default-src 'self'; img-src 'self' data:; {_ALWAYS}"
_REPORT_POLICY = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src 'self'; {_ALWAYS}"
_MEDIA_TYPES = {"csv": "text/csv", "tex": "application/x-tex", "md": "text/markdown", "svg": "image/svg+xml"}
# Python takes these from Windows' registry, which may say text/plain. Browsers then refuse the file.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".png": "image/png"}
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


def page(
    template: str, status: int = 200, headers: Mapping[str, str] | None = None, /, **values: Any
) -> HTMLResponse:
    helpers = {"root": ROOT.get(), "api": api_url(), "number": number, "query": _query}
    return HTMLResponse(templates().get_template(template).render(**helpers, **values), status, headers)


def _query(**parameters: str | None) -> str:
    """The end of an address, with those that have a value."""
    given = {name: value for name, value in parameters.items() if value}
    return f"?{urlencode(given)}" if given else ""


def report_file(text: str, name: str, *, download: bool = False) -> Response:
    """The report itself is shown, and its tables and plots are saved."""
    kind = name.rpartition(".")[2]
    if kind == "html":
        saved = attachment(name) if download else {}
        return HTMLResponse(text, headers={"content-security-policy": _REPORT_POLICY, **saved})
    if kind == "json":
        return Response(text, media_type="application/json")
    return Response(text, media_type=_MEDIA_TYPES[kind], headers=attachment(name))


async def csv_table(
    context: Context, make: Callable[[Context, str], str], experiment_id: str, filename: str
) -> Response:
    """Of any size: another process makes it, and this one holds only the compressed bytes."""
    packed = await tables.run_in(context, packed_table, make, experiment_id)
    chunks = file_chunks(gzip.GzipFile(fileobj=BytesIO(packed)))  # type: ignore[arg-type]
    return StreamingResponse(chunks, media_type="text/csv", headers=attachment(filename))


def static_files() -> StaticFiles:
    """Sets the media types for the whole process, and so for Swagger UI's files too."""
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    return StaticFiles(packages=[("earmark.static", "")])


def attachment(filename: str) -> dict[str, str]:
    """The header that makes a browser save the response."""
    quoted = quote(filename)  # only filename* is decoded by every browser (RFC 6266)
    parameter = f'filename="{filename}"' if quoted == filename else f"filename*=UTF-8''{quoted}"
    return {"content-disposition": f"attachment; {parameter}"}


class _OpenFileResponse(FileResponse):
    """Sends an open file through /dev/fd, which works even if the cache has deleted the file since."""

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        path = f"/dev/fd/{file.fileno()}" if os.name == "posix" else file.name  # Windows deletes no open file
        super().__init__(path, stat_result=os.fstat(file.fileno()), **options)
        self._file = file

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file:
            await super().__call__(scope, receive, send)


def audio(clip: IO[bytes] | bytes) -> Response:
    # The default validators come from the file, and would show which buttons play the same one.
    blank = {"etag": '"clip"', "last-modified": "Thu, 01 Jan 1970 00:00:00 GMT"}
    if isinstance(clip, bytes):  # FileResponse goes to a thread and back for every 64 kB
        return Response(clip, media_type="audio/flac", headers=blank | {"accept-ranges": "bytes"})
    return _OpenFileResponse(clip, media_type="audio/flac", headers=blank)


def redirect(path: str) -> RedirectResponse:
    return RedirectResponse(ROOT.get() + path, 303)


def status_of(error: errors.EarmarkError) -> int:
    return next(code for kind, code in _STATUS.items() if isinstance(error, kind))


def refusal(error: Exception) -> tuple[int, str, dict[str, str]]:
    """The status, the cause and the headers."""
    if isinstance(error, errors.EarmarkError):
        wait = {"retry-after": str(error.seconds)} if isinstance(error, LimitReached) else {}
        return status_of(error), str(error), wait
    if isinstance(error, RequestValidationError):
        return 422, errors.explain_validation(error.errors()), {}
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, dict(error.headers or {})
    log.error("Storage failed: %s", errors.storage_cause(error))
    return 503, "the database or the disk is not available; try again", {}


def sign_in_page(
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    *,
    problem: str | None = None,
    name: str = "",
    next: str = "/",
) -> Response:
    """`next` is the path to go on to."""
    return page("account/signin.html", status, headers, problem=problem, name=name, next=next)


async def explain(request: Request, error: Exception) -> Response:
    """JSON with a `detail` for programs, a page for people."""
    status, detail, headers = refusal(error)
    detail = detail.encode(errors="replace").decode()
    path = request.scope["path"].removeprefix(ROOT.get())
    is_api = path.startswith((API, "/healthz"))
    if is_api and status == 401:
        headers["www-authenticate"] = "Bearer"
    if is_api and not _follows_a_link(request, status):
        return JSONResponse({"detail": detail}, status, headers)
    if status != 401:
        return page("error.html", status, headers, detail=detail)
    query = request.scope["query_string"].decode("latin-1")
    wanted = quote(path) + (query and f"?{query}") if request.method == "GET" else "/"
    if is_api:  # after a redirect, a download would save the sign-in page as if it were the file
        return sign_in_page(status, headers, next=wanted)
    return redirect("/signin" if wanted == "/" else f"/signin?{urlencode({'next': wanted})}")


def _follows_a_link(request: Request, status: int) -> bool:
    """Whether an experimenter's browser will show the reply. Some programs ask for HTML too."""
    if "authorization" in request.headers or "text/html" not in request.headers.get("accept", ""):
        return False
    return status == 401 or bool(cookies.read(request, "session"))
