"""Writing a report's files."""

from collections.abc import Collection
from pathlib import Path

from earmark.errors import BadInput, file_errors
from earmark.report.model import Report
from earmark.report.output.exports import export, files_of

Place = str | Path | None


def save(
    report: Report,
    *,
    title: str,
    html: Place = None,
    csv: Place = None,
    latex: Place = None,
    markdown: Place = None,
    svg: Place = None,
    inputs: Collection[Path] = (),
) -> None:
    """`html` is a file, and the others are folders. Nothing is written if that would replace an input."""
    outputs = {Path(html): export(report, "report.html", title=title)} if html else {}
    for kind, folder in (("csv", csv), ("tex", latex), ("md", markdown), ("svg", svg)):
        if folder:
            outputs |= {Path(folder, name): text for name, text in files_of(report, kind).items()}
    for path in outputs:
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise BadInput(f"{path}: the report would overwrite its own input")
    for path, text in outputs.items():
        with file_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="replace")
