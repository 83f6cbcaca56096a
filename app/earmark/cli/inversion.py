"""`earmark inversion`."""

import typer

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Models that estimate tongue and lip movements from speech.",
)
