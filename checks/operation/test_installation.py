"""The demo runs from an installed package, away from the source."""

import re
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.api import AUTH, Experiment
from tests.support.processes import Server

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_installed(tmp_path, source):
    def run(*command):
        subprocess.run(command, check=True, cwd=tmp_path)

    # A bare environment that borrows this one's dependencies, but not its editable Earmark.
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    pip = [tmp_path / "env/bin/python", "-m", "pip", "-q"]
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("git", "clone", "-q", ROOT, "clone")
        run(*pip, "wheel", "--no-deps", "./clone")
        (target,) = tmp_path.glob("earmark-*.whl")
    run(*pip, "install", "--no-deps", "--ignore-installed", target)
    tracked = subprocess.check_output(["git", "ls-tree", "-r", "--name-only", "HEAD"], cwd=ROOT, text=True)
    shipped = re.findall(r"(?m)^(?:app/earmark/(.+)|((?:static|templates|migrations)/.+))", tracked)
    assert len(shipped) > 300
    assert [path for path in map("".join, shipped) if not (packages / "earmark" / path).exists()] == []

    with Server(tmp_path, command="demo", workers=1, program=[tmp_path / "env/bin/earmark"]) as server:
        assert len(links := re.findall(r"\S+/listen/\S+", server.output)) == 10
        assert all("I agree" in server.client.get(link).text for link in links)
        assert server.client.get("/static/listen/listen.js").status_code == 200
        assert "Demo: ABX" in server.client.get(server.sign_in_link, follow_redirects=True).text
        for listed in server.client.get("/api/v1/experiments", headers=AUTH).json():
            experiment = Experiment(server.client, listed["id"])
            assert experiment.wait_for_scores()["done"] >= 20
            assert experiment.call("GET", "/report.html").text.count("Scatter plot of") >= 8
            assert experiment.join().answer()
