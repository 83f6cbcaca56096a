"""Options and helpers that several commands share."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from earmark.errors import BadInput, file_errors, storage_cause

if TYPE_CHECKING:
    from earmark.services.core.context import Context
    from earmark.settings import Settings

Jobs = Annotated[int | None, Option(help="Processes to use. Default: one per core.")]
Strip = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help="A prefix or suffix of file names, such as _gen. Repeatable."),
]
Experiment = Annotated[str, Argument(help="Its id, its name, or the code in its link.")]
Owner = Annotated[str | None, Option(help="An experimenter's name. Default: admin.")]

# Of the commands that print a report.
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
By = Annotated[
    str | None, Option(metavar="COLUMN", help="Also split the results, by `speaker` or another column.")
]
Measures = Annotated[str | None, Option(metavar="A,B", help="The columns of the results, in order.")]
Html = Annotated[str | None, Option(metavar="FILE", help="Also write the report, with plots, here.")]
Csv = Annotated[str | None, Option(metavar="FOLDER", help="Also write the tables as CSV.")]
Latex = Annotated[str | None, Option(metavar="FOLDER", help="Also write the tables as LaTeX.")]
Markdown = Annotated[str | None, Option(metavar="FOLDER", help="Also write the tables as Markdown.")]
Svg = Annotated[str | None, Option(metavar="FOLDER", help="Also write the plots as SVG.")]

_SECONDS_A_LINE = 60


def options_set(arguments: dict[str, Any], *positional: str) -> dict[str, Any]:
    """The options that were set: the defaults live with the code that uses them."""
    return {name: value for name, value in arguments.items() if value is not None and name not in positional}


def open_installation() -> "Context":
    from earmark.services.startup import open_context

    return open_context(_settings())


@contextmanager
def installation(*, writing: bool = False) -> Iterator["Context"]:
    """Unless `writing`, the database is neither made nor upgraded."""
    from sqlalchemy.exc import DBAPIError

    from earmark.services.core.context import Context
    from earmark.services.startup import open_context

    context = (open_context if writing else Context.connect)(_settings())
    try:
        with file_errors(context.settings.data), closing(context.db):
            context.db.require_current()
            yield context
    except DBAPIError as error:
        raise BadInput(f"the database or the disk is not available: {storage_cause(error)}") from error


def _settings() -> "Settings":
    from earmark.services.core.address import with_service_address
    from earmark.settings import load_settings

    return with_service_address(load_settings())


def remark(text: str) -> None:
    print(text, file=sys.stderr)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with how many are done, and of how many. A log gets a line a minute."""
    bar = None
    began = last_line = time.monotonic()
    done_before: int | None = None

    def show(done: int, total: int) -> None:
        nonlocal bar, began, last_line, done_before
        now = time.monotonic()
        if done_before is None:
            began, last_line, done_before = now, now, done
        if not sys.stderr.isatty() and now - last_line > _SECONDS_A_LINE and done > done_before:
            minutes, last_line = (now - began) / 60 * (total - done) / (done - done_before), now
            remark(f"{label}: {done} of {total}, about {math.ceil(minutes)} min left")
        if bar is None and done < total and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            # Child processes are forked meanwhile, so the bar gets no thread and redirects no stream.
            bar = Progress(
                *Progress.get_default_columns(),
                MofNCompleteColumn(),
                console=Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
                speed_estimate_period=math.inf,  # a model's batches may be minutes apart
            )
            bar.add_task(label, total=total, completed=done)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, refresh=True)

    try:
        yield show
    finally:
        if bar is not None:
            bar.stop()
