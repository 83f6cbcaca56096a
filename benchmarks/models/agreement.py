"""How well each metric follows real listeners: Pearson r with each stimulus's mean rating.

    python -m benchmarks.models.agreement DATA [--asr MODEL] [--metrics NAMES]

The recordings are left out, since they are so far from the systems that they would make any metric look good.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import earmark
from earmark.formats.tables.table import write_csv

_METRICS = "all,tts,codec,dnsmos,dnsmos_p808,audiobox_pq,audiobox_ce"
_TESTS = {"tts": ["ratings"], "codec": ["ratings"], "yourtts": ["naturalness", "similarity"]}


def utterance_table(corpus, scratch):
    if (corpus / "sentences.txt").exists():  # one a line, from sentence0
        lines = (corpus / "sentences.txt").read_text().splitlines()
        rows = [{"utterance": f"sentence{number}", "text": text} for number, text in enumerate(lines)]
        return written(scratch / "utterances.csv", rows)
    return next(corpus.glob("utterances.csv"), None)


def written(path, rows):
    path.write_text(write_csv(list(rows[0]), rows), encoding="utf-8")
    return path


def figures(ratings, scores, scratch):
    """The listeners' ceiling, and each metric's r, from Earmark's own report."""
    scored = {(row["system"], row["utterance"]) for row in scores if row["system"] != "reference"}
    with ratings.open() as file:
        rated = [row for row in csv.DictReader(file) if (row["system"], row["utterance"]) in scored]
    scale = "0-100" if max(float(row["rating"]) for row in rated) > 5 else "1-5"
    report = earmark.analyze(
        written(scratch / "ratings.csv", rated),
        scores=written(scratch / "scores.csv", scores),
        method="mos",
        scale=scale,
    ).to_dict()
    [ceiling] = (one["ceiling"] for one in report["ceilings"] if one["level"] == "stimulus")
    found = {"the listeners' ceiling": f"{ceiling:.2f}"}
    for one in report["correlations"]:
        if one["level"] == "stimulus" and one["pearson"] is not None:
            found[f"`{one['metric']}`"] = f"{one['pearson']:.2f} ({one['n']})".replace("-", "−")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--asr", default="openai/whisper-base")
    parser.add_argument("--metrics", default=_METRICS)
    options = parser.parse_args()
    table, columns = defaultdict(dict), []
    with tempfile.TemporaryDirectory() as scratch:
        for name, questions in _TESTS.items():
            corpus = options.data / name
            utterances = utterance_table(corpus, Path(scratch))
            scores = earmark.score(
                corpus / "audio", utterances=utterances, metrics=options.metrics, asr=options.asr, jobs=None
            )
            for question in questions:
                columns.append(column := f"{name}: {question}")
                for row, cell in figures(corpus / f"{question}.csv", scores, Path(scratch)).items():
                    table[row][column] = cell
    print(f"| r (n) | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for row, cells in table.items():
        print(f"| {row} | {' | '.join(cells.get(column, '') for column in columns)} |")


if __name__ == "__main__":
    main()
