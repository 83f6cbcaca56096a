"""The listener's page says what is true, and is easy to work."""

import pytest
from playwright.sync_api import expect

from tests.support.answering import opened
from tests.support.api import Experiment, wait_for
from tests.support.browsing import PHONE, Taker, assert_usable, at_first_trial, expect_saved
from tests.support.processes import Server
from tests.support.sounds import corpus

BROKEN_WORDS = """labels => labels.flatMap(({ firstChild: text }) =>
  [...text.data.matchAll(/[^ ]+/g)].filter((word) => {
    const range = new Range();
    range.setStart(text, word.index);
    range.setEnd(text, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(String))"""
LEFT_EDGES = """({ firstChild: text }) => [...text.data].map((_, at) => {
  const range = new Range();
  range.setStart(text, at);
  range.setEnd(text, at + 1);
  return range.getBoundingClientRect().left;
})"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def test_a_test_that_closes_while_audio_loads_says_so(server, open_page):
    experiment, page = opened(server.client, "mos", utterances=1), open_page()
    page.route("**/audio/**", lambda route: (experiment.call("POST", "/close"), route.continue_()), times=1)
    page.goto(f"{server.url}/listen/{experiment.code}")
    Taker(page).go_on()
    expect(page.locator("[data-reason]")).to_have_text("This listening test is closed.")


def test_a_change_of_settings_during_practice_claims_no_saved_answers(server, open_page):
    experiment, page = opened(server.client, "mos", utterances=1), open_page()
    taker = at_first_trial(server, page, experiment)
    taker.hear(page)
    experiment.call("PATCH", "", json={"question": "How clear?"})
    page.locator(".choice").first.click()
    expect(page.locator("[data-reason]")).to_have_text(
        "The test was changed, or your answers were deleted. To take part, please start again."
    )
    with page.expect_navigation():
        taker.next.click()
    taker.begin()
    expect(page.locator("h1")).to_have_text("How clear?")


def test_the_hint_names_the_reference_until_it_is_heard(server, open_page):
    page = open_page()
    taker = at_first_trial(server, page, opened(server.client, "mushra", utterances=1))
    expect(page.get_by_role("status")).to_contain_text("Listen to the Reference")
    taker.hear(page.locator(".shared"))
    expect(page.get_by_role("status")).to_have_text(
        "Listen to at least half of each clip to unlock its slider."
    )


def test_a_tap_stops_a_clip(server, open_page):
    files, page = corpus(("alpha",), 1, seconds=20), open_page(PHONE, fast=False, has_touch=True)
    page.goto(f"{server.url}/listen/{Experiment.opened(server.client, 'mos', files).code}")
    Taker(page).go_on()
    page.get_by_role("button", name="Play").tap()
    page.get_by_role("button", name="Stop").tap()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert page.locator("audio").evaluate("audio => audio.paused && !audio.ended")


def test_arrows_move_the_focus_and_next_keeps_it_while_it_waits(server, open_page):
    experiment, page = opened(server.client, "mos", utterances=1), open_page(PHONE | {"height": 480})
    taker = at_first_trial(server, page, experiment, keyboard=True)
    taker.hear(page)
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".choice").nth(1)).to_have_attribute("aria-pressed", "true")
    expect_saved(page)
    page.context.set_offline(True)
    taker.press(taker.next)
    expect(page.locator("#network")).to_contain_text("No connection")
    expect(taker.next).to_be_disabled()
    expect(taker.next).to_be_focused()
    taker.next.evaluate("next => next.scrollIntoView({ block: 'end' })")
    banner, button = page.locator("#network").bounding_box(), taker.next.bounding_box()
    assert banner["y"] + banner["height"] < button["y"]


def test_the_intonation_scale_stays_in_sight(server, open_page):
    page = open_page(PHONE)
    at_first_trial(server, page, opened(server.client, "intonation", practice_trials=0))
    page.locator("[data-next]").scroll_into_view_if_needed()
    expect(page.locator("h1")).not_to_be_in_viewport()
    expect(page.locator(".key")).to_be_in_viewport(ratio=1)
    page.locator("#network").evaluate("banner => (banner.innerHTML = '<p>No connection</p>')")
    banner = page.locator("#network").bounding_box()
    wait_for(lambda: page.locator(".key").bounding_box()["y"] >= banner["height"] - 1 > 0)


@pytest.mark.parametrize("method", ["mos", "mushra"])
def test_german_labels_break_between_words_only(server, open_page, method):
    page = open_page()
    at_first_trial(server, page, opened(server.client, method, utterances=1, language="de"))
    for width in (320, 360, 560, 720, 1200):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.locator(".choice span, .marks span").evaluate_all(BROKEN_WORDS) == [], width
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_untranslated_sentence_keeps_its_order_on_a_right_to_left_page(server, open_page):
    experiment = opened(server.client, "mos", language="ar", messages={"Next": "التالي"}, practice_trials=0)
    page = open_page(PHONE)
    at_first_trial(server, page, experiment)
    edges = page.locator(".place").evaluate(LEFT_EDGES)
    assert edges == sorted(edges)
    assert_usable(page)
