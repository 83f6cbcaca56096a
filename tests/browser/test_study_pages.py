"""A study, from adding its parts in the browser to a listener's completion code."""

import pytest
from playwright.sync_api import expect

from tests.support.api import TOKEN, Experiment
from tests.support.browsing import PHONE, Taker, assert_usable, go_to_tab
from tests.support.processes import Server
from tests.support.sounds import corpus


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def follow(control):
    """Waits for the next page's scripts too."""
    with control.page.expect_navigation():
        control.click()


def test_an_experimenter_adds_parts_and_reads_one_table(server, open_page):
    study = Experiment.draft(server.client, practice_trials=0, metrics=[])
    study.upload(corpus(utterances=2))
    page = open_page(PHONE, base_url=server.url)
    page.request.post("/signin", form={"token": TOKEN})
    page.goto(f"/experiments/{study.id}/setup")
    expect(page.get_by_role("combobox", name="Order")).to_have_count(0)
    page.get_by_label("Max trials").fill("3")
    follow(page.get_by_role("button", name="Add a test"))
    expect(page.get_by_role("heading", level=1)).to_have_text("DMOS")
    follow(page.get_by_role("link", name="Back to the study"))
    page.on("dialog", lambda question: question.accept())
    follow(page.get_by_role("region", name="Parts").get_by_role("button", name="Remove"))

    page.get_by_label("Further test").select_option("similarity")
    page.get_by_label("Its column").fill("<b>Voice")
    follow(page.get_by_role("button", name="Add a test"))
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Voice")
    expect(page.locator("[data-setting=consent]")).to_have_count(0)
    assert_usable(page)
    page.get_by_role("combobox", name="Scale").select_option("1-5")
    follow(page.get_by_role("link", name="Back to the study"))
    page.get_by_role("combobox", name="Order").select_option("balanced")
    assert_usable(page)
    follow(page.get_by_role("button", name="Open the test"))
    status = study.status()
    (part,) = (Experiment(server.client, one["id"]).status() for one in status["parts"])
    assert (status["settings"]["max_trials"], status["settings"]["order"]) == (3, "balanced")
    assert (part["state"], part["settings"]["scale"]) == ("open", "1-5")

    study.join().answer()
    go_to_tab(page, "Results")
    expect(page.locator("#results th")).to_contain_text(["System", "MOS", "<b>Voice"])
    expect(page.locator("#needed")).not_to_be_empty()
    expect(page.locator("#progress")).to_contain_text("Ratings by part: MOS 3, <b>Voice 6.")
    with page.expect_download() as saved:
        page.get_by_role("link", name="MOS.csv").click()
    assert saved.value.suggested_filename == "MOS.csv"
    for tab in ("", "/listeners", "/audio", "/scores", "/preview", "/progress"):
        assert page.request.get(f"/experiments/{part['id']}{tab}").ok, tab
    assert "Study: MOS, &lt;b&gt;Voice" in page.request.get("/").text()


def test_a_listener_gets_each_part_with_its_instructions_and_layout(server, open_page):
    study = Experiment.draft(server.client, practice_trials=0, max_trials=2, completion_code="DONE")
    study.upload(corpus(utterances=1))
    parts = [study.add_part("mushra", practice_trials=0, instructions="Slide *them*.")]
    study.call("POST", "/open").raise_for_status()
    page = open_page(PHONE, has_touch=True)
    page.goto(f"{server.url}/listen/{study.code}")
    taker, screen = Taker(page, touch=True), page.locator("#screen")
    expect(screen).to_contain_text("This test has 2 parts.")
    parts.append(study.add_part("cmos", practice_trials=0, anchor="reference", comments=True))
    with page.expect_navigation():  # to get the new part's instructions
        taker.next.tap()
    taker.pass_volume()
    taker.pass_introduction()
    for number in (1, 2):
        expect(page.locator(".place")).to_have_text(f"Part 1 of 3 · {number} of 2")
        taker.answer_page()
        taker.go_on()

    page.reload()
    expect(page.get_by_role("heading")).to_have_text("Part 2 of 3")
    expect(screen.locator(".words em")).to_have_text("them")
    expect(page.get_by_role("button", name="Not you?")).to_be_visible()
    assert_usable(page)
    taker.go_on()
    expect(screen).to_have_attribute("data-layout", "switched")
    expect(taker.next).to_have_text("Next")
    expect(page.locator(".comment")).to_have_count(0)
    taker.answer_page()
    taker.go_on()

    expect(page.get_by_role("heading")).to_have_text("Part 3 of 3")
    taker.go_on()
    expect(screen).to_have_attribute("data-layout", "single")
    expect(page.locator(".comment")).to_have_count(1)
    for label in ("Next", "Finish"):
        expect(taker.next).to_have_text(label)
        taker.answer_page()
        taker.go_on()
    expect(page.locator(".code strong")).to_have_text("DONE")
    assert [{row["listener"] for row in test.table("ratings")} for test in (study, *parts)] == [{"L001"}] * 3
