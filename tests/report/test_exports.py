import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest

import earmark
from earmark.formats.tables.table import write_csv
from earmark.report.output.latex import escape
from tests.support.api import rows_of

NAMES = ["<script>alert(1)</script>", "=1+1", "$\\frac$ 50%", "_好\x07"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    ratings = [
        {
            "listener": who,
            "system": name,
            "utterance": u,
            "rating": 1 + (len(who) + u * at) % 5,
            "finished": 0,
        }
        for who in NAMES
        for at, name in enumerate(NAMES)
        for u in range(4)
    ]
    scores = [{"system": name, "utterance": u, "<i>": u + len(name)} for name in NAMES for u in range(4)]
    for name, rows in (("<b>.csv", ratings), ("scores.csv", scores)):
        (folder / name).write_text(write_csv(list(rows[0]), rows))
    outputs = {
        "html": folder / "report.html",
        "csv": folder / "out",
        "latex": folder / "out",
        "markdown": folder / "out",
        "svg": folder / "out",
    }
    report = earmark.analyze(
        folder / "<b>.csv", scores=folder / "scores.csv", question="<u>?", **outputs
    ).to_dict()
    assert (
        {one["system"] for one in report["systems"]}
        == {one["listener"] for one in report["listeners"]}
        == {*NAMES}
    )
    return folder


def test_names_stay_text_in_html_and_svg(folder):
    assert not re.search("<(script|i|b|u)>", (folder / "report.html").read_text())
    for plot in ("means", "ranking", "results", "distributions", "differences", "scatter_1__i_"):
        texts = {element.text for element in ElementTree.parse(folder / f"out/{plot}.svg").iter()}
        assert {*NAMES[:3], "_好 "} <= texts


def test_names_stay_text_in_csv_and_latex(folder):
    assert "'=1+1" in [row["listener"] for row in rows_of((folder / "out/listeners.csv").read_text())]
    table = (folder / "out/systems.tex").read_text()
    assert r"\textless{}script\textgreater{}" in table
    assert r"& \$\textbackslash{}frac\$ 50\% &" in table
    assert escape("[a]--b_{c}^~&#") == r"{[}a{]}-{}-b\_\{c\}\textasciicircum{}\textasciitilde{}\&\#"


def test_the_page_offers_every_file(folder):
    links = re.findall(r'base64,([^"]*)" download="([^"]*)"', (folder / "report.html").read_text())
    offered = {name: b64decode(data).decode() for data, name in links if name != "report.json"}
    assert offered == {path.name: path.read_text() for path in (folder / "out").iterdir()}
