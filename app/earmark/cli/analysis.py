"""The commands on ratings, which need no server."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def analyze(
    ratings: Annotated[
        Path, Argument(help="A table with the columns listener, system, utterance and rating.")
    ],
    method: Annotated[
        str | None, Option(help="mos, preference, abx or intonation. Default: by the columns.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="LO-HI", help="Such as 0-100. Default: the method's own.")
    ] = None,
    scores: Annotated[Path | None, Option(help="The output of `earmark score`, to correlate.")] = None,
    reference: Annotated[str | None, Option(help="Default: the system called `reference`.")] = None,
    no_screening: Annotated[bool, Option("--no-screening", help="Keep every listener.")] = False,
    drop_narrow_range: Annotated[
        bool, Option("--drop-narrow-range", help="Intonation: exclude who never answered 4.")
    ] = False,
    html: Annotated[Path | None, Option(help="Also write the report, with plots, to this file.")] = None,
    csv: Annotated[Path | None, Option(help="Also write the report's tables into this folder.")] = None,
    json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Print the report for a table of ratings."""
    from earmark.cli.terminal import print_report
    from earmark.services import analyze_files

    report = analyze_files.analyze(
        ratings,
        method=method,
        scale=scale,
        scores=scores,
        reference=reference,
        no_screening=no_screening,
        drop_narrow_range=drop_narrow_range,
        html=html,
        csv=csv,
    )
    on_scale = (
        f" on the scale {report.scale[0]:g}-{report.scale[1]:g}" if report.findings.side_bias is None else ""
    )
    print(f"Read {report.n_ratings} ratings as {report.method}{on_scale}.", file=sys.stderr)
    if json:
        print(report.to_json())
    else:
        print_report(report)


COMMANDS = (analyze,)
