"""The commands that work on the data folder: demo, serve, worker and create."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from earmark.errors import BadInput

Host = Annotated[str, Option(help="The address to listen on; 0.0.0.0 for every one.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]
Workers = Annotated[int | None, Option(min=0, help="Scoring processes. Default: one per core, up to 8.")]


def demo(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Workers = None,
    browser: Annotated[bool, Option(help="Open the dashboard, when run from a terminal.")] = True,
) -> None:
    """Serve one ready experiment per method, with simulated listeners."""
    from earmark.cli.running import run_service

    run_service(host, port, workers, demo=True, open_browser=browser and sys.stdout.isatty())


def serve(host: Host = "127.0.0.1", port: Port = 8000, workers: Workers = None) -> None:
    """Run the service and its scoring workers."""
    from earmark.cli.running import run_service

    run_service(host, port, workers)


def worker(workers: Workers = None) -> None:
    """Run scoring workers alone."""
    from earmark.cli.running import run_workers

    run_workers(workers)


def create(
    folder: Annotated[Path, Argument(help="A folder or zip of SYSTEM/UTTERANCE.wav.")],
    method: Annotated[str, Option(help="mos, preference, abx or intonation.")],
    reference: Annotated[str | None, Option(help="Default: the system called `reference`.")] = None,
    name: Annotated[str | None, Option(help="Default: the folder's.")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting, such as max_trials=40. Repeatable."),
    ] = None,
) -> None:
    """Make an open experiment from a folder, and print the listeners' link."""
    from earmark.services.checks import check_grid
    from earmark.services.context import Context
    from earmark.services.uploads import create_from_path
    from earmark.settings import load_settings

    design = {"reference": reference} | dict(map(_parse_setting, settings or ()))
    context = Context.open(load_settings())
    experiment, added = create_from_path(
        context, folder, name=name or folder.resolve().stem, method=method, design=design
    )
    cells = [cell for row in check_grid(context, experiment.id).rows for cell in row]
    remarks = [f"Opened experiment {experiment.id} with {added.added} clips."]
    remarks += [f"Left out, not being audio: {path}" for path in added.ignored]
    remarks += [f"{c.system}/{c.utterance}: {', '.join(c.problems.values())}" for c in cells if c.problems]
    print(*remarks, *filter(None, [context.settings.link_advice]), sep="\n", file=sys.stderr)
    print(context.settings.link(experiment.code))


def _parse_setting(setting: str) -> tuple[str, Any]:
    """Lists and maps are JSON; the settings' own types parse the rest."""
    key, equals, value = setting.partition("=")
    if not equals:
        raise BadInput(f"--set {setting}: write KEY=VALUE")
    try:
        return key, json.loads(value) if value.startswith(("[", "{")) else value
    except json.JSONDecodeError as error:
        raise BadInput(f"--set {key}: not valid JSON ({error})") from error
