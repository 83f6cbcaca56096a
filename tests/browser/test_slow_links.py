"""Slow connections, and what Safari and iOS do differently. Both are simulated in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.answering import opened
from tests.support.api import wait_for
from tests.support.browsing import Taker, at_first_trial, expect_saved
from tests.support.processes import Server

# The bytes of a clip pass only as `allow(share)` lets them.
METERED_AUDIO = """
const plainFetch = fetch;
const createObjectURL = URL.createObjectURL;
URL.createObjectURL = (blob) => (window.clipsMade += 1) && createObjectURL(blob);
Object.assign(window, { lines: [], clipsMade: 0 });
window.fetch = async (url, options) => {
  const response = await plainFetch(url, options);
  if (!window.metered || !url.includes("/audio/")) return response;
  const bytes = new Uint8Array(await response.arrayBuffer());
  const line = { range: options.headers?.range ?? null, signal: options.signal, size: bytes.length, sent: 0 };
  const start = (stream) => {
    options.signal.throwIfAborted();
    options.signal.onabort = () => stream.error(options.signal.reason);
    lines.push(line);
    window.allow = (share) => {
      stream.enqueue(bytes.slice(line.sent, (line.sent = Math.ceil(share * bytes.length))));
      if (share === 1) stream.close();
    };
  };
  return new Response(new ReadableStream({ start }), response);
};
"""
SAFARI_15 = """
delete AbortSignal.timeout; delete AbortSignal.any; delete HTMLElement.prototype.inert;
delete Array.prototype.at; delete Array.prototype.findLast; delete Object.hasOwn;
delete Crypto.prototype.randomUUID; delete Promise.withResolvers; delete window.structuredClone;
"""
# As on iOS after a call: the context says "interrupted", and no resume() ends that.
INTERRUPTIBLE = """
window.AudioContext = class extends AudioContext {
  constructor() {
    super();
    window.interrupt = async () => {
      await this.suspend();
      Object.defineProperty(this, "state", { value: "interrupted" });
      this.resume = () => new Promise(() => {});
      this.dispatchEvent(new Event("statechange"));
    };
  }
};
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def test_a_download_shows_its_progress_and_may_take_as_long_as_it_keeps_moving(server, open_page):
    experiment, page = opened(server.client, "mos", ("alpha",), 1), open_page()
    page.add_init_script(f"{METERED_AUDIO}; window.metered = true;")
    page.clock.install()
    page.goto(f"{server.url}/listen/{experiment.code}")
    Taker(page).go_on()
    page.wait_for_function("() => lines.length")
    for tenths in range(1, 10):  # three minutes in all
        page.evaluate("share => allow(share)", tenths / 10 + 0.001)
        expect(page.locator(".loaded")).to_have_text(f"{tenths}0%")
        page.clock.fast_forward(20_000)
    expect(page.get_by_role("status")).to_have_text("Loading the audio…")
    page.evaluate("allow(1)")
    Taker(page).hear(page)
    assert page.evaluate("lines[0].sent === lines[0].size && !lines[0].signal.aborted")


def test_loading_ahead_gives_way_to_a_save_and_then_goes_on_where_it_was(server, open_page):
    experiment, page, held = opened(server.client, "mos", ("alpha",), 3, practice_trials=0), open_page(), []
    page.add_init_script(METERED_AUDIO)
    taker = at_first_trial(server, page, experiment)
    taker.answer_page()
    page.wait_for_function("() => clipsMade === 3")  # the volume check, this trial and the next
    page.evaluate("window.metered = true")
    taker.go_on()
    taker.hear(page)
    page.wait_for_function("() => lines.length")
    page.evaluate("allow(0.5)")
    page.route("**/ratings/*", lambda route: held.append(route), times=1)
    page.locator(".choice").first.click()
    page.wait_for_function("() => lines[0].signal.aborted", timeout=15_000)  # before it counts as stalled
    wait_for(lambda: page.title() and held)
    held[0].continue_()
    expect_saved(page)
    page.wait_for_function("() => lines.length === 2")
    first, second = page.evaluate("lines")
    assert (second["range"], second["size"]) == (f"bytes={first['sent']}-", first["size"] - first["sent"])
    page.evaluate("allow(1)")
    taker.go_on()
    taker.hear(page)


def test_a_test_can_be_taken_without_what_safari_15_lacks(server, open_page):
    experiment, page = opened(server.client, "mos", ("alpha",), 1, practice_trials=0), open_page()
    page.add_init_script(SAFARI_15)
    page.goto(f"{server.url}/listen/{experiment.code}")
    assert len(Taker(page).take()) == len(experiment.table("ratings")) == 1


def test_mushra_sounds_again_after_an_interruption(server, open_page):
    experiment, page = opened(server.client, "mushra", ("a", "b"), 1, practice_trials=0), open_page()
    page.add_init_script(INTERRUPTIBLE)
    taker = at_first_trial(server, page, experiment)
    taker.hear(page.locator(".trial").first)
    page.evaluate("interrupt()")
    taker.hear(page.locator(".trial").last)
    expect(page.locator("input:enabled")).to_have_count(2)
