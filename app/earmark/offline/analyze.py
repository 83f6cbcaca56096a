"""`earmark analyze` and `earmark plan`: ratings in files, and no server."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from earmark.errors import BadInput, file_errors, validated
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.ratings.batches import read_files
from earmark.formats.tables.sheets import File, TableSource
from earmark.methods import find_method
from earmark.offline.ratings import reading
from earmark.offline.ratings.options import Options, as_list, parse_scale
from earmark.report.ingest.reading import reading as reading_line
from earmark.report.model import Report
from earmark.report.output.exports import export, files_of
from earmark.report.power.plan import Goal, Plan, Planned, make_plan, plan_questions

Tables = TableSource | Sequence[TableSource]


def analyze(
    path: Tables,
    *,
    scores: Tables | None = None,
    utterances: TableSource | None = None,
    scale: str | tuple[float, float] | None = None,
    html: str | Path | None = None,
    csv: str | Path | None = None,
    latex: str | Path | None = None,
    svg: str | Path | None = None,
    **options: Any,
) -> Report:
    """The report for one or more tables of ratings, or a folder. Options are named as on the command line.

    Each table is a path or a pandas DataFrame.

    >>> import earmark, pandas
    >>> rows = [(who, "old", "u1", 2 + who % 2) for who in range(4)]
    >>> rows += [(who, "new", "u1", 4) for who in range(4)]
    >>> ratings = pandas.DataFrame(rows, columns=["listener", "system", "utterance", "rating"])
    >>> report = earmark.analyze(ratings)
    >>> {row["system"]: row["mean"] for row in report.to_dict()["systems"]}
    {'new': 4.0, 'old': 2.5}
    """
    scale = "-".join(map(str, scale)) if isinstance(scale, tuple | list) else scale
    chosen, sources = validated(Options, options | {"scale": scale}), as_list(path)
    if not sources:
        raise BadInput("name a file of ratings")
    ratings, score_files = read_files(sources), [*map(_score_file, as_list(scores))]
    described = None if utterances is None else read_utterances(utterances)
    report = reading.report(ratings, score_files, chosen, described)
    title = reading.title_of([str(one) if isinstance(one, str | Path) else "Ratings" for one in sources])
    outputs = {Path(html): export(report, "report.html", title=title)} if html else {}
    for kind, folder in (("csv", csv), ("tex", latex), ("svg", svg)):
        if folder:
            outputs |= {Path(folder, name): text for name, text in files_of(report, kind).items()}
    inputs = [*ratings, *(file for file, _ in score_files), described]
    _write(outputs, inputs=[Path(one.name) for one in inputs if one])
    return report


def _score_file(source: TableSource) -> tuple[File, str | None]:
    """With its system, if it is given as SYSTEM=FILE."""
    if isinstance(source, str | Path) and not Path(source).exists():
        system, _, path = str(source).partition("=")
        if system and path:
            return File.read(path), system
    return File.read(source, frame_name="the DataFrame of scores"), None


def _write(outputs: dict[Path, str], *, inputs: list[Path]) -> None:
    for path in outputs:
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise BadInput(f"{path}: the report would overwrite its own input")
    for path, text in outputs.items():
        with file_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="replace")


def plan(*, pilot: Tables | None = None, **options: Any) -> Plan:
    """The size of a test that finds a difference. Options are named as on the command line."""
    goal = validated(Goal, {name: options.pop(name, None) for name in Goal.model_fields})
    chosen = validated(Options, options)
    if not (sources := as_list(pilot)):
        method = find_method(chosen.method or "mos")
        if chosen.scale and not method.graded:
            raise BadInput("answers of a, b and equal have no scale; leave out --scale")
        return make_plan(method, parse_scale(chosen.scale) if chosen.scale else method.scale, goal, None)
    intakes = reading.RatingFiles(read_files(sources)).read(chosen)
    if intakes[0].of_means:
        raise BadInput(f"{intakes[0].table.source}: a pilot needs single ratings, with their listeners")
    questions = [Planned(intake.study.question, intake.study.scale, intake) for intake in intakes]
    line = reading_line(intakes, reading.sources_of(intakes))
    return replace(plan_questions(intakes[0].method, questions, goal), reading=line)
