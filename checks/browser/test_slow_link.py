"""What makes a test work on a slow line. `benchmarks.slow_link` times it."""

import pytest
from playwright.sync_api import expect

from benchmarks import slow_link
from tests.support.api import Experiment, wait_for
from tests.support.browsing import Taker
from tests.support.processes import Server
from tests.support.throttling import slow_line


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def test_the_benchmark_takes_a_test_to_its_end(server, open_page):
    saves, _ = slow_link.take(open_page(fast=False), server, "abx", slow_link.clips(0.5, 16_000))
    assert len(saves) >= 3


def test_a_save_gets_past_audio_that_fills_the_line_and_that_clip_still_arrives(server, open_page):
    files = slow_link.clips(1, 16_000)
    experiment = Experiment.opened(server.client, files=files, practice_trials=0, max_trials=3)
    page, saves = open_page(), []
    page.on("request", lambda request: request.method == "PUT" and saves.append(request))
    with slow_line(server, slow_link.BITS_PER_SECOND, round_trip_seconds=0) as line:
        page.goto(f"{line.url}/listen/{experiment.code}")
        taker = Taker(page)
        taker.begin()
        taker.answer_page()
        third = int(saves[0].url.rpartition("/")[2]) + 2  # it is loaded ahead on the second page
        line.jam_at = f"/audio/{third}/0 ".encode()
        taker.go_on()
        wait_for(lambda: line.jammed)
        taker.answer_page()
        expect(page.get_by_role("status")).to_have_text("Saved.")
        assert len(saves) == 2  # none timed out and was sent again
        taker.go_on()
        taker.answer_page()
        taker.go_on()
        taker.arrive("thanks")
        page.close()
    assert len(experiment.table("ratings")) == 3
