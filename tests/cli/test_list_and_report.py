import json
import re

import pytest
from typer.testing import CliRunner

from earmark.cli.main import app
from earmark.errors import BadInput, NotFound
from earmark.services.accounts import experimenters
from earmark.services.experiments import lifecycle
from tests.support.api import Experiment, rows_of
from tests.support.sounds import corpus


@pytest.fixture
def run(tmp_path, database_url, monkeypatch):
    """On the installation of `client`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EARMARK_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("EARMARK_DATABASE_URL", database_url or "")
    monkeypatch.setenv("EARMARK_PUBLIC_URL", "https://example.org")
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False)


@pytest.fixture
def rated(client):
    """One listener gave four 5s, another four 3s, and a third nothing."""
    experiment = Experiment.opened(client, files=corpus(("a", "b"), 2), name="Voices", practice_trials=0)
    experiment.join().answer(lambda _: 5)
    experiment.join().answer(lambda _: 3)
    experiment.join()
    return experiment


def test_list_has_everyones_experiments_with_their_counts(run, context, rated):
    experimenters.add(context, "ann")
    draft = lifecycle.create(context, "[b]Hers", "cmos", {}, owner_id=experimenters.find(context, "ann").id)
    lifecycle.delete(context, lifecycle.create(context, "Gone", "mos", {}).id)
    assert [line.split() for line in run("list").stdout.splitlines() if "/listen/" in line] == [
        [rated.id, "Voices", "mos", "open", "3", "8", f"https://example.org/listen/{rated.code}"],
        [draft.id, "[b]Hers", "cmos", "draft", "0", "0", f"https://example.org/listen/{draft.code}"],
    ]
    listed = json.loads(run("list --json").stdout)
    assert [(one["id"], one["n_listeners"], one["n_ratings"]) for one in listed] == [
        (rated.id, 3, 8),
        (draft.id, 0, 0),
    ]


@pytest.mark.parametrize("database_url", [None])
def test_report_is_the_services_in_every_form(run, rated, tmp_path):
    assert json.loads(run(f"report {rated.id} --json").stdout) == rated.report()
    printed = run("report Voices --html r.html --csv out --latex out --markdown out --svg out").stdout
    assert re.search(r"\ba +4 +4\.00", printed)
    assert [row["mean"] for row in rows_of((tmp_path / "out/systems.csv").read_text())] == ["4.0", "4.0"]
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".csv", ".tex", ".md", ".svg"}
    assert "<title>Voices" in (tmp_path / "r.html").read_text()
    for option, cause in {"by": "cannot be split by 'age'", "measures": "no measure 'age'"}.items():
        with pytest.raises(BadInput, match=cause):
            run(f"report Voices --{option} age")
    with pytest.raises(NotFound, match=rf"no experiment 'x'; choose from {rated.id} \(Voices\)"):
        run("report x")


@pytest.mark.parametrize("database_url", [None])
def test_with_nothing_to_show(run, install):
    with pytest.raises(BadInput, match=r"no Earmark database .* check EARMARK_DATA"):
        run("list")
    client = install("data").client
    assert (run("list").stdout, run("list --json").stdout) == ("", "[]\n")
    draft = Experiment.draft(client)
    assert "no ratings" in run(f"report {draft.id}").stdout.lower()
