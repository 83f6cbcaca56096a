"""A Prolific participant's ways in and out. The browser itself answers for Prolific."""

import pytest
from playwright.sync_api import expect

from tests.support.answering import opened
from tests.support.browsing import DESKTOP, PHONE, Taker, assert_usable, sign_in
from tests.support.processes import Server

ID = "5f3a9c0e1b2d4a6f8e7c9b01"
SUBMISSIONS = "https://app.prolific.com/submissions"
COMPLETE = f"{SUBMISSIONS}/complete?cc="


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def visit(server, open_page):
    """Opens a test's link: on `page`, or else on a new phone."""

    def go(experiment, query="", page=None):
        if page is None:
            page = open_page(PHONE)
            page.context.route("https://app.prolific.com/**", lambda route: route.fulfill(body="mock"))
        page.goto(f"{server.url}/listen/{experiment.code}{query}")
        return page

    return go


def short_test(server, **settings):
    return opened(server.client, "mos", ("alpha",), 1, practice_trials=0, **settings)


def way_back(page):
    return page.get_by_role("link", name="Return to the site that sent you")


def fail_tones(listener):
    """Always the first, which is the quietest in a third of the trials. Few pass that way."""
    while (page := listener.page())["stage"] == "headphones":
        listener.rate(page["trials"][0], 1)
    return page["done"]


def screened_out(experiment):
    return next(id for id in map("p{}".format, range(20)) if fail_tones(experiment.join(PROLIFIC_PID=id)))


def test_one_run_and_one_code_whatever_becomes_of_the_link(server, visit):
    experiment = short_test(server, completion_url=COMPLETE + "C1DONE", thanks="Well done.")
    page = visit(experiment, f"?participant={ID}")
    Taker(page).begin()
    taker = Taker(visit(experiment, "", page))
    taker.arrive("volume")
    expect(page.get_by_role("button", name="Not you?")).to_be_hidden()
    experiment.join(participant=ID).answer()
    experiment.call("POST", "/close")
    for query, on in (("", page), (f"?participant={ID.upper()}", page), (f"?PROLIFIC_PID={ID}", None)):
        shown = visit(experiment, query, on)
        expect(shown.locator(".code strong")).to_have_text("C1DONE")
        expect(shown.get_by_text("Well done.")).to_be_visible()
        expect(shown.locator("#screen").get_by_role("button")).to_have_count(0)
    way_back(shown).click()
    shown.wait_for_url(COMPLETE + "C1DONE")
    assert [row["participant"] for row in experiment.table("listeners")] == [ID]


def test_closing_hides_no_code_from_a_listener_without_an_id(server, visit):
    experiment = short_test(server, completion_code="C1DONE")
    page = visit(experiment)
    Taker(page).take()
    experiment.call("POST", "/close")
    page.reload()
    expect(page.locator(".code strong")).to_have_text("C1DONE")


@pytest.mark.parametrize(("code", "url"), [(None, SUBMISSIONS), ("C1NO", COMPLETE + "C1NO")])
def test_who_declines_gets_back_to_prolific(server, visit, code, url):
    experiment = short_test(server, completion_code="C1DONE", no_consent_code=code)
    page = visit(experiment, f"?participant={ID}")
    page.get_by_role("button", name="I do not agree").click()
    Taker(page).arrive("declined")
    expect(page.get_by_text("Please return your submission")).to_have_count(0 if code else 1)
    assert_usable(page)
    way_back(page).click()
    page.wait_for_url(url)
    assert experiment.table("listeners") == []


def test_who_fails_the_headphone_check_gets_back_without_the_completion_code(server, visit):
    experiment = short_test(server, headphone_check=True, completion_url=COMPLETE + "C1DONE")
    page = visit(experiment, f"?PROLIFIC_PID={screened_out(experiment)}")
    expect(way_back(page)).to_have_attribute("href", SUBMISSIONS)
    expect(page.get_by_text("Please return your submission")).to_be_visible()
    experiment.call("PATCH", json={"screen_out_code": "C1OUT"})
    page.reload()
    expect(way_back(page)).to_have_attribute("href", COMPLETE + "C1OUT")


def test_a_full_or_closed_test_says_so_in_place_of_the_consent(server, visit):
    experiment = short_test(server, target_listeners=1)
    first = experiment.join(PROLIFIC_PID="first")
    page = visit(experiment, f"?PROLIFIC_PID={ID}")
    expect(page.locator("[data-reason]")).to_contain_text("full for now")
    expect(way_back(page)).to_have_attribute("href", SUBMISSIONS)
    assert_usable(page)
    experiment.call("PATCH", json={"target_listeners": 2})
    page.get_by_role("button", name="Try again").click()
    Taker(page).arrive("welcome")
    first.answer()
    experiment.call("POST", "/close")
    page.reload()
    expect(page.locator("[data-reason]")).to_contain_text("closed")


def test_who_is_stopped_by_the_closing_has_a_way_back(server, visit):
    experiment = short_test(server)
    page = visit(experiment, f"?PROLIFIC_PID={ID}")
    Taker(page).begin()
    experiment.call("POST", "/close")
    page.reload()
    expect(way_back(page)).to_have_attribute("href", SUBMISSIONS)


def test_a_tab_that_waited_at_the_consent_without_the_id_starts_no_second_run(server, visit):
    experiment = short_test(server)
    page = visit(experiment, f"?PROLIFIC_PID={ID}")
    bare = Taker(visit(experiment, "", page.context.new_page()))
    bare.arrive("welcome")
    Taker(page).begin()
    bare.go_on()
    bare.arrive("volume")
    assert [row["participant"] for row in experiment.table("listeners")] == [ID]


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_the_list_to_approve_has_those_who_are_left_out_of_the_analysis(server, open_page, viewport):
    experiment = opened(server.client, "mos", ("alpha",), 8, practice_trials=0, flag_same=True)
    experiment.join(participant="bored").answer()
    experiment.join(participant="resting").answer(limit=1)
    page = open_page(viewport)
    sign_in(page, server.url)
    page.goto(f"{server.url}/experiments/{experiment.id}/listeners")
    expect(page.get_by_role("textbox", name="Approve")).to_have_value("bored")
    everyone = page.get_by_role("region", name="Everyone")
    cells = everyone.get_by_role("row", name="L001").get_by_role("cell")
    expect(cells).to_contain_text(["approve", "left out"])
    expect(everyone.get_by_role("row", name="L002")).to_contain_text("unfinished")
    assert_usable(page)
