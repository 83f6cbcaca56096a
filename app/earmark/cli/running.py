"""Starts the server and the workers, and stops them."""

import gc
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from earmark.errors import BadInput
from earmark.offline.isolation import usable_cores
from earmark.services.core.address import announcing
from earmark.services.core.erasure import finishing
from earmark.services.demo.experiments import ensure_demos
from earmark.services.listening.preparing import preparing
from earmark.services.startup import open_context
from earmark.settings import load_settings
from earmark.web.app import create_app
from earmark.worker.supervisor import running_workers

_MOST_WORKERS = 8  # each holds some 300 MB and a few database connections
# Longer than proxies keep an idle connection (60-120 s): one that we closed first could fail a request.
_KEEP_ALIVE_SECONDS = 130
# Saving a rating releases the GIL dozens of times, and may wait this long each time to get it back.
_SWITCH_SECONDS = 0.001
# With Python's 700, a thousand connections cause a full collection of 0.1 s every few seconds.
_NEW_OBJECTS_A_COLLECTION = 50_000


def run_service(
    host: str, port: int, workers: int | None, *, demo: bool = False, open_browser: bool = False
) -> None:
    settings = load_settings()
    listening = _bind(host, port)
    if "public_url" not in settings.model_fields_set:
        address = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host) or (f"[{host}]" if ":" in host else host)
        settings.public_url = f"http://{address}:{listening.getsockname()[1]}"
    context = open_context(settings)
    app = create_app(context)
    _stop_on_sigterm()
    with (
        suppress(KeyboardInterrupt),
        announcing(settings),
        running_workers(context, _worker_count(workers)),
        preparing(context),
    ):
        lines = [f"Earmark is at {settings.public_url}, with its data in {settings.data}"]
        if demo:
            lines += ["", "Take a test:"]
            for e in ensure_demos(context):
                lines.append(f"  {'A whole study' if e.parts else e.method.title:<24}{settings.link(e.code)}")
        # Once there is a password, print no sign-in link: the output may be kept in a log.
        by_link = demo or not app.state.access.first_user().has_password
        sign_in = f"{settings.public_url}/signin" + (f"/{app.state.access.new_link()}" if by_link else "")
        once = " (the link works once, within an hour)" if by_link else ""
        lines += ["", f"Sign in to see experiments and reports{once}:", f"  {sign_in}"]
        lines += [f"The API token is in {app.state.access.token_file or 'EARMARK_TOKEN'}.", ""]
        print(
            *lines, *filter(None, [settings.link_advice]), "Ctrl-C stops the service.", sep="\n", flush=True
        )
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(sign_in,), daemon=True).start()
        serve(app, listening)


def serve(app: ASGIApp, listening: socket.socket) -> None:
    """With uvloop and httptools, which uvicorn takes wherever they are installed."""
    allow_many_connections()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # else each full collection walks all that was imported, while every listener waits
    gc.set_threshold(_NEW_OBJECTS_A_COLLECTION)
    config = uvicorn.Config(
        app,
        access_log=False,  # it would hold listeners' addresses and tokens
        log_level="warning",
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=10,
    )
    uvicorn.Server(config).run([listening])


def allow_many_connections() -> None:
    """Each takes a file descriptor, and a process starts with as few as 256."""
    if sys.platform == "win32":
        return
    import resource

    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (65_536, ceiling, 10_240):  # macOS has a lower ceiling than it reports
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), ceiling))
            return


def run_workers(workers: int | None) -> None:
    context = open_context(load_settings())
    _stop_on_sigterm()
    with suppress(KeyboardInterrupt), running_workers(context, _worker_count(workers)), finishing(context):
        print(f"Scoring the audio in {context.settings.data}. Ctrl-C stops it.", flush=True)
        threading.Event().wait()


def _worker_count(requested: int | None) -> int:
    return min(usable_cores(), _MOST_WORKERS) if requested is None else requested


def _stop_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _bind(host: str, port: int) -> socket.socket:
    """Called first, so that a busy port gives a clear error, and the printed links work at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]  # the rest repeats the address
        raise BadInput(f"cannot listen on {host}:{port} ({cause}); try another --port") from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each small reply waits 40 ms
    return listening
