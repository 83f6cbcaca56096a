"""`earmark analyze`: ratings in files, and no server."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from earmark.errors import validated
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.ratings.batches import read_files
from earmark.formats.tables.sheets import File, TableSource
from earmark.methods.grouping import group_by
from earmark.offline.ratings import reading
from earmark.offline.ratings.options import Options, as_list
from earmark.report.model import Report
from earmark.report.output.saving import save

Tables = TableSource | Sequence[TableSource]


def analyze(
    path: Tables | Mapping[str, Tables] | None = None,
    *,
    scores: Tables | None = None,
    utterances: TableSource | None = None,
    scale: str | tuple[float, float] | None = None,
    html: str | Path | None = None,
    csv: str | Path | None = None,
    latex: str | Path | None = None,
    markdown: str | Path | None = None,
    svg: str | Path | None = None,
    **options: Any,
) -> Report:
    """The report for ratings, scores or both. Options are named as on the command line.

    Each table is a path or a pandas DataFrame. Several tables of ratings are batches of one test, unless
    they are given by name, as in `{"MOS": table, "SMOS": other}`.

    >>> import earmark, pandas
    >>> rows = [(who, "old", "u1", 2 + who % 2) for who in range(4)]
    >>> rows += [(who, "new", "u1", 4) for who in range(4)]
    >>> ratings = pandas.DataFrame(rows, columns=["listener", "system", "utterance", "rating"])
    >>> report = earmark.analyze(ratings)
    >>> {row["system"]: row["mean"] for row in report.to_dict()["systems"]}
    {'new': 4.0, 'old': 2.5}
    """
    scale = "-".join(map(str, scale)) if isinstance(scale, tuple | list) else scale
    given = list(path.items()) if isinstance(path, Mapping) else [*map(_named, as_list(path))]
    tests = group_by(given, lambda named: named[0] or "")
    ratings = [
        (name, file)
        for name in tests
        for file in read_files([one for _, t in tests[name] for one in as_list(t)])
    ]
    names = [name for name, _ in ratings]
    chosen = validated(Options, options | {"scale": scale, "names": names if any(names) else []})
    named_scores = [*map(_named, as_list(scores))]
    score_files = [(File.read(one, frame_name="the DataFrame of scores"), name) for name, one in named_scores]
    described = None if utterances is None else read_utterances(utterances)
    report = reading.report([file for _, file in ratings], score_files, chosen, described)
    kind = "Ratings" if given else "Scores"
    titles = [str(one) if isinstance(one, str | Path) else kind for _, one in given or named_scores]
    inputs = [*(file for _, file in ratings), *(file for file, _ in score_files), described]
    places = {"html": html, "csv": csv, "latex": latex, "markdown": markdown, "svg": svg}
    save(report, title=reading.title_of(titles), inputs=[Path(one.name) for one in inputs if one], **places)
    return report


def _named(source: TableSource) -> tuple[str | None, TableSource]:
    """NAME=FILE taken apart, unless that is a file's own name."""
    if isinstance(source, str | Path) and not Path(source).exists():
        name, _, path = str(source).partition("=")
        if name.strip() and path:
            return name.strip(), Path(path).expanduser()
    return None, source
