"""`earmark analyze`: the report for ratings from anywhere."""

import re
from pathlib import Path

from earmark.errors import BadInput
from earmark.formats.tables import read_table
from earmark.methods import find_method, method_for_columns
from earmark.report.build import build_report
from earmark.report.model import Report


def analyze(
    path: str | Path,
    *,
    method: str | None = None,
    scale: str | tuple[float, float] | None = None,
    scores: str | Path | None = None,
    reference: str | None = None,
    no_screening: bool = False,
    drop_narrow_range: bool = False,
    html: str | Path | None = None,
    csv: str | Path | None = None,
) -> Report:
    """The report for a table of ratings. Options are named as on the command line."""
    table = read_table(
        Path(path), key_columns=["listener", "system", "utterance", "rating", "system_a", "system_b"]
    )
    score_table = read_table(Path(scores), key_columns=["system", "utterance"]) if scores else None
    report = build_report(
        find_method(method) if method else method_for_columns(table.columns),
        table,
        score_table,
        scale=None if scale is None else _parse_scale(scale),
        reference=reference,
        screening=not no_screening,
        drop_narrow_range=drop_narrow_range,
    )
    outputs: dict[Path, str] = {}
    if html:
        from earmark.report.html import render_report  # matplotlib is slow to import

        outputs[Path(html)] = render_report(report, title=Path(path).name)
    if csv:
        outputs |= {Path(csv, f"{name}.csv"): text for name, text in report.csv_tables().items()}
    _write(outputs, inputs=[Path(given) for given in (path, scores) if given])
    return report


def _parse_scale(scale: str | tuple[float, float]) -> tuple[float, float]:
    text = scale if isinstance(scale, str) else "-".join(map(str, scale))
    ends = re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)\s*-\s*(-?\d+(?:\.\d+)?)\s*", text)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise BadInput(f"the scale {text!r} is not LOW-HIGH, such as 1-5 or 0-100")
    return float(ends[1]), float(ends[2])


def _write(outputs: dict[Path, str], *, inputs: list[Path]) -> None:
    for path in outputs:
        if path.exists() and any(path.samefile(given) for given in inputs):
            raise BadInput(f"{path}: the report would overwrite its own input")
    for path, text in outputs.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from error
