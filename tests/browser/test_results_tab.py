"""The experiment's page leads with the results table, and says what to do next."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.api import TOKEN, Experiment
from tests.support.browsing import PHONE, assert_usable, go_to_tab
from tests.support.processes import Server
from tests.support.sounds import corpus

SPEAKERS = b"utterance,speaker\nutt0,<i>ann\nutt1,<i>ann\nutt2,bob\n"
FILES = corpus(("reference", "<b>a&b", "beta"), 3) | {"utterances.csv": SPEAKERS}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), workers=1) as running:
        yield running


@pytest.fixture
def page(server, open_page):
    opened = open_page(PHONE, fast=False, base_url=server.url)
    opened.request.post("/signin", form={"token": TOKEN})
    return opened


def test_the_table_and_the_next_step_follow_the_experiment(server, page):
    experiment = Experiment.draft(server.client, practice_trials=0, metrics=["mcd"], target_listeners=3)
    step, table = page.get_by_role("region", name="Next step"), page.locator("#results table")
    page.goto(f"/experiments/{experiment.id}")
    expect(step).to_contain_text("upload the audio")

    experiment.upload(FILES)
    experiment.wait_for_scores()
    page.reload()
    expect(table.locator("th")).to_have_text(["System", "MCD (dB) ↓"])
    expect(table.locator("td:first-child")).to_have_text(["<b>a&b", "beta"])
    with page.expect_navigation():
        step.get_by_role("button", name="Open the test").click()
    expect(step).to_contain_text("3 more listeners needed")

    fetched = []
    page.on("request", lambda request: fetched.append(request.url.rpartition("/")[2]))
    page.wait_for_event("request")
    experiment.join().answer(lambda _: 4)
    expect(page.locator(".figures dd").first).to_have_text("1 of 3")
    assert set(fetched) == {"progress"}
    page.get_by_role("button", name="update now").click()
    expect(table.locator("td:nth-child(2)")).to_have_text([re.compile(r"^4\.00")] * 3)
    expect(step).to_contain_text("2 more listeners needed")
    assert page.locator("#results img").evaluate("plot => plot.naturalWidth") > 300
    assert_usable(page)

    page.once("dialog", lambda dialog: dialog.accept())
    step.get_by_role("button", name="Close the test").click()
    expect(step).to_contain_text("take the table to your paper")
    for kind, start in {"LaTeX": "\\toprule", "Markdown": "| System", "CSV": "system,mos,"}.items():
        with page.expect_download() as download:
            page.get_by_role("link", name=kind, exact=True).click()
        assert start in download.value.path().read_text()


def test_the_split_leads_on_to_the_report_whose_worst_utterances_play(server, page):
    experiment = Experiment.opened(server.client, files=FILES, metrics=["mcd", "lsd"])
    experiment.wait_for_scores()
    page.goto(f"/experiments/{experiment.id}?by=age")
    expect(page.locator("#results")).to_contain_text("cannot be split by 'age'")
    page.get_by_role("navigation", name="Split by").get_by_role("link", name="speaker").click()
    expect(page.locator("#results h3")).to_have_text(
        ["Results for speaker <i>ann", "Results for speaker bob"]
    )
    page.get_by_role("link", name="lsd").click()
    expect(page.locator("#results table").last.locator("th")).to_contain_text(["System", "MCD", "LSD"])
    with page.expect_download() as download:
        page.get_by_role("link", name="report.html").click()
    assert "Results by speaker" in (saved := download.value.path().read_text()) and "<audio" not in saved
    page.get_by_role("link", name="Read the report").click()
    expect(page.get_by_role("heading", name="Results by speaker")).to_be_visible()
    page.get_by_role("heading", name="Worst utterances").click()
    player = page.locator("audio[aria-label^='<b>a&b']").first
    assert player.evaluate("async (player) => (await player.play(), player.duration)") > 0.2


def test_outside_scores_are_uploaded_join_the_table_and_are_removed(server, page):
    experiment = Experiment.opened(server.client, files=FILES, metrics=[])
    page.goto(f"/experiments/{experiment.id}/scores")
    table = b"file,<i>mine&1\nutt0.wav,1\nutt1.wav,2\nutt9.wav,3"
    page.get_by_label("File of scores").set_input_files({"name": "s.csv", "mimeType": "", "buffer": table})
    page.get_by_role("button", name="Upload scores").click()
    expect(page.get_by_role("alert")).to_contain_text("s.csv: no row names a stimulus")
    page.get_by_label("It is about").select_option("beta")
    page.get_by_role("button", name="Upload scores").click()
    expect(page.locator("#outside [role=status]")).to_contain_text("Added <i>mine&1. 2 of 3 rows matched.")
    assert_usable(page)
    go_to_tab(page, "Results")
    expect(page.locator("#results :is(th, td)")).to_contain_text(["System", "<i>mine&1", "beta", "1.50"])
    go_to_tab(page, "Scores")
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_navigation():
        page.get_by_role("button", name="Remove <i>mine&1").click()
    assert experiment.table("scores") == []


def test_analyse_ratings_takes_scores_alone_and_a_name_for_each_file(page):
    def table(name, header, cell):
        rows = (f"{who},{system},u{who % 2},{cell}" for who in range(2) for system in "ab")
        return {"name": name, "mimeType": "", "buffer": "\n".join([header, *rows]).encode()}

    def headings():
        page.get_by_role("button", name="Show the report").click()
        return page.locator(".results th")

    scores = table("s.csv", "id,system,utterance,utmos", 3)
    page.goto("/analyze")
    page.get_by_role("button", name="Show the report").click()
    expect(page.get_by_role("alert")).to_contain_text("a file of ratings, or one of scores")
    page.get_by_label("Objective scores").set_input_files(scores)
    expect(headings()).to_have_text(["System", "utmos ↑"])

    page.goto("/analyze")
    ratings = [table(f"{n}.csv", "listener,system,utterance,rating", n) for n in (2, 4)]
    page.get_by_label("Ratings", exact=True).set_input_files(ratings)
    page.get_by_label("Objective scores").set_input_files(scores)
    page.get_by_label("2.csv").fill("MOS")
    page.get_by_label("4.csv").fill("SMOS")
    page.get_by_text("More options").click()
    page.get_by_label("Columns of the results").fill("SMOS, utmos, MOS")
    expect(page.locator("#reading .said")).to_contain_text("2 questions (MOS, SMOS)")
    expect(page.get_by_label("Role of rating")).to_have_value("rating")
    assert_usable(page)
    expect(headings()).to_have_text(["System", "SMOS ↑", "utmos ↑", "MOS ↑"])
    expect(page.locator(".results td")).to_contain_text(["a", "4.00", "3.00", "2.00"])
