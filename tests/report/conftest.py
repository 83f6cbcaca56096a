import json

import pytest

import earmark


@pytest.fixture
def write(tmp_path):
    def to_file(name, lines):
        (tmp_path / name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
        return tmp_path / name

    return to_file


@pytest.fixture
def analyze(write):
    """`scores` are the lines of one file, or paths. No report may hold a NaN."""

    def run(header, rows, scores=None, **options):
        if scores and isinstance(scores[0], list):
            scores = write("scores.csv", scores)
        report = earmark.analyze(write("ratings.csv", [[header], *rows]), scores=scores, **options)
        assert json.loads(report.to_json()) == report.to_dict()
        return report.to_dict()

    return run
