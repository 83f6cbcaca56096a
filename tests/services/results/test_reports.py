import asyncio
import os

import pytest

import earmark
from earmark.errors import TooLarge
from earmark.services.results.processes import apart
from tests.support.api import AUTH, Experiment, rows_of
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import corpus

RATINGS = "Rater;Condition;Item;Naturalness\n" + "".join(
    f"L{who};{system};u{u};{20 * len(system) + who + u * who},5\n"
    for who in range(4)
    for system in ("a", "bbb")
    for u in range(4)
)
SCORES = "file,pesq\n" + "".join(f"{s}/u{u}.wav,{len(s) + u / 9}\n" for s in ("a", "bbb") for u in range(4))


@pytest.fixture
def database_url():
    """Uploads store nothing, and the demo's test has the reports on both databases."""


def test_an_upload_gives_the_report_of_analyze(client, tmp_path):
    files = {"ratings": ("r.csv", RATINGS.encode("utf-16")), "scores": ("s.csv", SCORES.encode())}
    for name, data in files.values():
        (tmp_path / name).write_bytes(data)
    expected = earmark.analyze(tmp_path / "r.csv", scores=tmp_path / "s.csv", reference="a", method="mushra")

    def upload(**options):
        return client.post("/api/v1/analyze", files=files, data=options, headers=AUTH)

    assert upload(reference="a", method="mushra", scale="").json() == expected.to_dict()
    assert r"bbb & 16 & 64.25" in upload(output="systems.tex").text
    refused = upload(scale="1-5")
    assert (refused.status_code, refused.json()["detail"][:36]) == (
        422,
        "r.csv, row 2: the rating 20.5 is off",
    )
    files["utterances"] = ("u.csv", b"utterance,speaker\nu2,19\n")
    assert upload().json()["utterances"] == [{"utterance": "u2", "speaker": "19"}]
    assert upload(output="other.svg").status_code == 404
    assert client.post("/api/v1/analyze", files=files).status_code == 401


def test_an_upload_shows_its_reading_or_offers_some(client):
    def reading(*texts, **options):
        files = [("ratings", ("r.csv", text)) for text in texts]
        return client.post(
            "/api/v1/analyze", files=files, data={"output": "reading.json", **options}, headers=AUTH
        ).json()

    def roles(found):
        return [column["role"] for column in found["columns"]]

    clear = reading(RATINGS, RATINGS.replace("L", "K"))
    assert clear["reading"].startswith("Read 64 ratings as mos on the scale 0-100: 8 listeners")
    assert (roles(clear), clear["columns"][2]["cells"]) == (
        ["listener", "system", "utterance", "rating"],
        ["u0", "u1", "u2", "u3"],
    )
    text = "listener,system,sig,bak,age\nK,a,1,2,30\n"
    unclear = reading(text)
    assert (unclear["reading"], roles(unclear)) == (None, ["listener", "system", "open", "open", "open"])
    assert roles(reading(text, **unclear["offers"][0]["options"]))[2:] == [
        "questions[]",
        "questions[]",
        "ignore",
    ]
    assert "r.csv: the file is empty" in reading(" ")["doubt"]


def test_names_come_back_through_export_and_analyze(client, tmp_path):
    experiment = Experiment.opened(client, files=corpus(("=1+1", "<script>", "001"), 3), question="=Natural?")
    assert experiment.call("GET", "/plan").json()["from_pilot"] is False
    for _ in range(3):
        experiment.join().answer(lambda trial: trial["id"] % 5 + 1)
    for name in ("ratings.csv", "scores.csv"):
        (tmp_path / name).write_bytes(experiment.call("GET", f"/{name}").content)
    report = experiment.report()
    assert_analyze_agrees(report, tmp_path / "ratings.csv", tmp_path / "scores.csv")
    assert {system["system"] for system in report["systems"]} == {"=1+1", "<script>", "001"}
    assert (
        "“=Natural?” and answered on a scale from 1 to 5 in steps of 1, labelled 1 = Bad, 2"
        in report["methods_paragraph"]
    )
    assert "'=1+1" in {row["system"] for row in rows_of(experiment.call("GET", "/report/systems.csv").text)}
    assert experiment.call("GET", "/report/means.svg").headers["content-type"] == "image/svg+xml"
    plan = experiment.call("GET", "/plan", params={"difference": 1}).json()
    assert (plan["from_pilot"], plan["systems"], plan["now"]["listeners"]) == (True, 3, 3)


def test_the_dashboard_offers_a_difference_on_the_questions_own_scale(client):
    wide = {"name": "quality", "text": "How good?", "low": 0, "high": 100}
    experiment = Experiment.opened(client, questions=[wide])
    # 0.3 of the four steps from 1 to 5 is 7.5 %.
    assert 'required value="7.5"' in client.get(f"/experiments/{experiment.id}/listeners", headers=AUTH).text
    assert experiment.call("GET", "/plan").json()["difference"] == 7.5


def test_a_plan_needs_no_experiment(client):
    plan = client.get("/api/v1/plan", params={"method": "mushra", "listeners": 20}, headers=AUTH).json()
    assert (plan["listeners"], plan["difference"], round(plan["power"], 1)) == (20, 8, 0.8)


def test_reports_are_built_in_another_process_which_is_replaced_if_it_dies():
    with pytest.raises(TooLarge, match="out of memory"):
        asyncio.run(apart(os._exit, 1))
    assert asyncio.run(apart(os.getpid)) != os.getpid()
