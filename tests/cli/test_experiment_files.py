import json
import re

import jsonschema
import pytest
import yaml
from typer.testing import CliRunner

from earmark.cli.main import app
from tests.support.sounds import corpus, write_folder


def test_create_describe_and_schema(tmp_path, monkeypatch):
    def run(command):
        return CliRunner().invoke(app, command, catch_exceptions=False)

    files = {"e.yaml": b"method: abx\nname: Mine\naudio: elsewhere", "p.txt": b"utt0 Hi"}
    monkeypatch.chdir(write_folder(tmp_path, files))
    monkeypatch.setenv("EARMARK_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("EARMARK_DATABASE_URL", raising=False)
    write_folder(tmp_path / "clips", corpus(utterances=1))
    made = run("create e.yaml --audio clips --texts p.txt --set task=discrimination")
    assert re.fullmatch(r"\S+/listen/\w+\n", made.stdout)
    file = yaml.safe_load(run(["describe", re.search(r"experiment (\w+)", made.stderr)[1]]).stdout)
    assert [file[key] for key in ("name", "audio", "texts", "task")] == [
        "Mine",
        "clips",
        {"utt0": "Hi"},
        "discrimination",
    ]
    jsonschema.validate(file, json.loads(run("schema").stdout))


@pytest.mark.parametrize(
    ("method", "key", "value"), [("similarity", "scale", "1-5"), ("cmos", "anchor", "1")]
)
def test_the_forms_of_papers_come_from_a_file_or_an_option(tmp_path, monkeypatch, method, key, value):
    def run(command):
        return CliRunner().invoke(app, command, catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EARMARK_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("EARMARK_DATABASE_URL", raising=False)
    write_folder(tmp_path / "clips", corpus(("reference", "1"), 1))
    (tmp_path / "e.yaml").write_text(f"method: {method}\naudio: clips\n{key}: {value}")
    for command in ("create e.yaml", f"create clips --method {method} --set {key}={value}"):
        made = re.search(r"experiment (\w+)", run(command).stderr)[1]
        assert yaml.safe_load(run(["describe", made]).stdout)[key] == value
