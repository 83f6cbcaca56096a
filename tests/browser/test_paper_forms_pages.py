"""SMOS and an anchored CMOS, from the settings form to the listener's answers."""

import pytest
from playwright.sync_api import expect

from tests.support.api import Experiment, wait_for
from tests.support.browsing import PHONE, Taker, assert_usable, sign_in
from tests.support.processes import Server
from tests.support.sounds import corpus


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def opened_with(server, page, method, setting, value):
    experiment = Experiment.draft(server.client, method, practice_trials=0)
    assert experiment.upload(corpus(("a", "b", "c", "reference"), 1)).is_success
    sign_in(page, server.url)
    page.goto(f"{server.url}/experiments/{experiment.id}/setup")
    page.get_by_role("combobox", name=setting.capitalize()).select_option(value)
    page.get_by_role("button", name="Save settings").click()
    wait_for(lambda: experiment.status()["settings"][setting] == value, 30)
    assert experiment.call("POST", "/open").is_success
    return experiment


def test_smos(server, open_page):
    experiment = opened_with(server, open_page(), "similarity", "scale", "1-5")
    page = open_page(PHONE)
    page.goto(f"{server.url}/listen/{experiment.code}")

    def look(screen):
        if screen == "scored":
            expect(page.locator(".choice").last).to_contain_text("Extremely similar")
            assert_usable(page)

    Taker(page, look=look).take()
    assert [row["rating"] for row in experiment.table("ratings")] == ["2", "3", "4", "5"]


def test_cmos_against_an_anchor(server, open_page):
    experiment = opened_with(server, open_page(), "cmos", "anchor", "b")
    page = open_page(PHONE)
    page.goto(f"{server.url}/listen/{experiment.code}")
    Taker(page).take()
    pairs = [sorted([row["system_a"], row["system_b"]]) for row in experiment.table("ratings")]
    assert sorted(pairs) == [["a", "b"], ["b", "c"]]
