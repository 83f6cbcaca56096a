"""The commands that need no server: score and analyze."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def score(
    reference: Annotated[Path, Argument(help="The reference: a file, or a folder of them.")],
    tests: Annotated[list[Path], Argument(help="Files, or folders named after their systems.")],
    metrics: Annotated[str | None, Option(help="Such as mcd,f0_rmse. Default: all.")] = None,
    jobs: Annotated[int | None, Option(help="Processes to use. Default: one per core.")] = None,
    align: Annotated[
        str | None, Option(help="How F0 contours are aligned: auto (default), none or dtw.")
    ] = None,
    f0_floor: Annotated[float | None, Option(help="The lowest F0, in Hz. Default: 60.")] = None,
    f0_ceiling: Annotated[float | None, Option(help="The highest F0, in Hz. Default: 600.")] = None,
    ms_per_hz: Annotated[float | None, Option(help="The time that equals 1 Hz. Default: 10.")] = None,
    max_distance: Annotated[
        float | None, Option(help="Tangent and warp drop distances above it. Default: 100.")
    ] = None,
) -> None:
    """Print a CSV of objective scores against a reference."""
    from earmark.formats.tables import write_csv
    from earmark.metrics import choose_metrics
    from earmark.metrics.base import Options
    from earmark.metrics.table import score_columns
    from earmark.services import score_files

    given = {
        "align": align,
        "f0_floor": f0_floor,
        "f0_ceiling": f0_ceiling,
        "ms_per_hz": ms_per_hz,
        "max_distance": max_distance,
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    rows = score_files.score(reference, *tests, metrics=metrics, jobs=jobs, **options)
    chosen = choose_metrics(metrics)
    sys.stdout.write(write_csv(score_columns(chosen), rows))
    print(
        "Signatures:",
        *(metric.signature(Options(**options)) for metric in chosen),
        sep="\n  ",
        file=sys.stderr,
    )
    if noted := sum(bool(row["note"]) for row in rows):
        print(
            f"{noted} of {len(rows)} files have an empty score; the `note` column says why.", file=sys.stderr
        )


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
