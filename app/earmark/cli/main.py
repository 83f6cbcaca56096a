"""The `earmark` command."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

from earmark.cli import (
    accounts,
    analysis,
    audio,
    conversion_study,
    convert,
    data,
    experiment_files,
    inversion,
    plan,
    service,
)
from earmark.errors import EarmarkError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    service.demo,
    service.serve,
    service.worker,
    service.create,
    *experiment_files.COMMANDS,
    *audio.COMMANDS,
    analysis.analyze,
    plan.plan,
    conversion_study.recipe,
):
    app.command()(command)
for name, function in data.COMMANDS.items():
    app.command(name)(function)
app.add_typer(inversion.app, name="inversion")
app.add_typer(convert.app, name="convert")
app.add_typer(accounts.app, name="user")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("earmark"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Listening tests, objective scores and sound statistics for synthetic speech."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a CSV is UTF-8 in any locale
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin; work is shared by process
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except EarmarkError as error:
        sys.exit(f"Error: {error}")
