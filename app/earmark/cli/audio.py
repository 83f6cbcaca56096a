"""The commands on audio files, which need no server."""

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


COMMANDS = (score,)
