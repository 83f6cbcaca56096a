"""Sealing a run must not cost an answer that the browser has yet to deliver."""

import pytest
from playwright.sync_api import expect

from tests.support.answering import opened
from tests.support.browsing import Taker, sign_in
from tests.support.processes import Server

RATINGS = "**/ratings/*"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def on_the_last_page(server, page, **settings):
    experiment = opened(server.client, "mos", ("alpha",), 1, practice_trials=0, comments=True, **settings)
    page.goto(f"{server.url}/listen/{experiment.code}?participant=ann")
    taker = Taker(page)
    taker.begin()
    taker.hear(page)
    return experiment, taker


def choose(page, rating):
    choice = page.locator(".choice").nth(rating - 1)
    choice.click()
    expect(choice).to_have_attribute("aria-pressed", "true")


def lose_request(route):
    route.abort()


def lose_reply(route):
    route.fetch()
    route.abort()


def stored(experiment):
    return [(row["rating"], row["comment"]) for row in experiment.table("ratings")]


@pytest.mark.parametrize("mishap", [lose_request, lose_reply])
def test_finish_waits_for_what_is_still_being_sent(server, open_page, mishap):
    page, asked = open_page(), []
    experiment, taker = on_the_last_page(server, page)
    page.on("request", lambda request: "/page?" in request.url and asked.append(request))
    choose(page, 2)
    choose(page, 4)
    page.route(RATINGS, mishap)
    page.get_by_label("Comment").fill("a click")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#network")).to_contain_text("No connection")
    page.wait_for_event("requestfailed")  # a further attempt
    assert asked == []
    page.unroute_all(behavior="wait")
    taker.arrive("thanks")
    assert stored(experiment) == [("4", "a click")]


def test_typed_answers_all_arrive_though_one_is_late(server, open_page):
    page = open_page()
    after = [{"name": name, "text": f"{name}?", "optional": True} for name in ("age", "ears")]
    experiment, taker = on_the_last_page(server, page, after=after)
    choose(page, 3)
    taker.go_on()
    page.get_by_label("age?").fill("31")
    page.get_by_label("ears?").fill("fine")
    page.route(RATINGS, lose_reply, times=1)
    taker.go_on()
    taker.arrive("thanks")
    assert [(row["age"], row["ears"]) for row in experiment.table("listeners")] == [("31", "fine")]


def test_another_device_cannot_seal_a_run_whose_last_answer_is_on_its_way(server, open_page):
    phone, laptop = open_page(), open_page()
    experiment, taker = on_the_last_page(server, phone)
    phone.route(RATINGS, lose_request)
    phone.locator(".choice").nth(4).click()
    expect(phone.locator("#network")).to_contain_text("No connection")
    laptop.goto(phone.url)
    Taker(laptop).pass_volume()
    phone.unroute_all(behavior="wait")
    taker.go_on()
    taker.arrive("thanks")
    assert stored(experiment) == [("5", "")]
    Taker(laptop).hear(laptop)
    laptop.locator(".choice").first.click()
    expect(laptop.locator("[data-reason]")).to_contain_text("has ended. Your last answer was not saved")
    Taker(laptop).go_on()
    Taker(laptop).arrive("thanks")
    assert stored(experiment) == [("5", "")]


def test_the_erase_button_takes_the_person_in_its_row(server, open_page):
    experiment, page, asked = opened(server.client, "mos", utterances=1), open_page(), []
    experiment.join(participant="L002"), experiment.join(participant="L001")
    sign_in(page, server.url)
    page.goto(f"{server.url}/experiments/{experiment.id}/listeners")
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    page.get_by_role("button", name="Erase L001").click()
    expect(page.get_by_role("region", name="Everyone").locator("tbody th")).to_have_text(["L002"])
    assert "L001 (participant L002)" in asked[0]
