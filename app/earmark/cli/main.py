"""The `earmark` command."""

import io
import logging
import os
import sys
from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from earmark.cli import (
    accounts,
    analysis,
    audio,
    conversion_study,
    convert,
    data,
    experiments,
    inversion,
    service,
)
from earmark.errors import EarmarkError

# The sections of --help. A command is named after its function.
_SECTIONS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Start here": [service.demo, service.create, service.serve, audio.score, analysis.analyze],
    "Prepare a test": [analysis.plan, service.add, audio.resynth, service.describe, service.schema],
    "Show the results": [experiments.list_, experiments.report, audio.samples],
    "Run the service": [accounts.app, service.worker, data.health],
    "Manage data": [data.export, data.import_, data.backup, data.restore, data.erase],
    "Voice conversion and articulation": [convert.app, inversion.app, conversion_study.recipe],
}


def _name(command: Callable[..., None] | typer.Typer) -> str:
    return str(command.info.name) if isinstance(command, typer.Typer) else command.__name__.rstrip("_")


class _SectionedHelp(TyperGroup):
    """Typer's own sections need rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                names = map(_name, commands)
                formatter.write_dl([(f"{n:9}", self.commands[n].get_short_help_str(200)) for n in names])


app = typer.Typer(
    cls=_SectionedHelp,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    epilog="`earmark COMMAND --help` shows a command's options.",
)
for command in chain.from_iterable(_SECTIONS.values()):
    if isinstance(command, typer.Typer):
        app.add_typer(command)
    else:
        app.command(_name(command))(command)


def _show_version(requested: bool) -> None:
    if requested:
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
