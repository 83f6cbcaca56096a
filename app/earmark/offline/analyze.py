"""`earmark analyze`: ratings in files, and no server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.errors import BadInput
from earmark.formats.ratings.batches import read_files
from earmark.formats.tables.sheets import File
from earmark.offline import outside_ratings
from earmark.offline.reading_options import Options, validated
from earmark.report.model import Report
from earmark.report.output.exports import export, files_of


def analyze(
    path: str | Path | Sequence[str | Path],
    *,
    scores: str | Path | Sequence[str | Path] | None = None,
    scale: str | tuple[float, float] | None = None,
    html: str | Path | None = None,
    csv: str | Path | None = None,
    latex: str | Path | None = None,
    svg: str | Path | None = None,
    **options: Any,
) -> Report:
    """The report for one or more tables of ratings, or a folder. Options are named as on the command line."""
    asked = validated(
        Options, options | {"scale": "-".join(map(str, scale)) if isinstance(scale, tuple | list) else scale}
    )
    sources = [_score_source(one) for one in ([scores] if isinstance(scores, str | Path) else scores or ())]
    paths = [*map(Path, [path] if isinstance(path, str | Path) else path)]
    if not paths:
        raise BadInput("name a file of ratings")
    ratings, title = read_files(paths), outside_ratings.title_of([*map(str, paths)])
    report = outside_ratings.report(ratings, [(File.read(own), system) for own, system in sources], asked)
    outputs = {Path(html): export(report, "report.html", title=title)} if html else {}
    for kind, folder in (("csv", csv), ("tex", latex), ("svg", svg)):
        if folder:
            outputs |= {Path(folder, name): text for name, text in files_of(report, kind).items()}
    _write(outputs, inputs=[*(Path(file.name) for file in ratings), *(own for own, _ in sources)])
    return report


def _score_source(given: str | Path) -> tuple[Path, str | None]:
    """FILE, or SYSTEM=FILE."""
    system, _, path = str(given).partition("=")
    return (Path(path), system) if system and path and not Path(given).exists() else (Path(given), None)


def _write(outputs: dict[Path, str], *, inputs: list[Path]) -> None:
    for path in outputs:
        if path.exists() and any(path.samefile(given) for given in inputs):
            raise BadInput(f"{path}: the report would overwrite its own input")
    for path, text in outputs.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="replace")
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from error
