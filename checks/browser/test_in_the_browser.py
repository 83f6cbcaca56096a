"""The SpeedySpeech audio, from the upload page to the last page of each method."""

import shutil

import pytest
from playwright.sync_api import expect

from earmark.methods import all_methods
from tests.support.api import Experiment
from tests.support.browsing import DESKTOP, PHONE, Taker, assert_usable, go_to_tab, sign_in
from tests.support.processes import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), workers=2) as running:
        yield running


def first_sentences(audio, count, folder):
    for system in audio.iterdir():
        (folder / system.name).mkdir(parents=True)
        for clip in sorted(system.iterdir())[:count]:
            shutil.copy(clip, folder / system.name)
    return folder


@pytest.mark.parametrize("method", all_methods().values(), ids=all_methods())
def test_upload_take_and_score(request, data, server, open_page, method, tmp_path):
    def look(page, name):
        assert_usable(page)
        if folder := request.config.getoption("--screenshots"):
            page.screenshot(path=folder / f"{method.name}-{name}.png", full_page=True)

    page = open_page()
    sign_in(page, server.url)
    page.get_by_label("Name").fill("SpeedySpeech")
    page.get_by_label(method.title).check()
    page.get_by_role("button", name="Create").click()
    count = 45 if method.hides_text else 12  # one upload of all the sentences is enough
    page.locator("#pick-folder").set_input_files(
        first_sentences(data / "tts/audio", count, tmp_path / "audio")
    )
    expect(page.locator("#grid-summary")).to_contain_text(
        f"{5 * count} clips: 5 systems, {count} utterances", timeout=300_000
    )
    go_to_tab(page, "Set-up")
    if method.hides_text:
        sentences = enumerate((data / "tts/sentences.txt").read_text().splitlines())
        prompts = "".join(f"sentence{number}\t{text}\n" for number, text in sentences).encode()
        with page.expect_navigation():
            file = {"name": "prompts.tsv", "mimeType": "text/plain", "buffer": prompts}
            page.locator("#pick-texts").set_input_files(file)
    page.get_by_label("Max trials").fill(str(request.config.getoption("--trials")))
    go_to_tab(page, "Results")
    page.get_by_role("button", name="Open the test").click()
    link = page.locator("#link").input_value()
    experiment = Experiment(server.client, page.url.rpartition("/")[2])
    clips = count * (5 if method.hides_text else 4)  # with texts, the reference gets scores too
    assert experiment.wait_for_scores(900) == {"total": clips, "done": clips, "failed": 0}
    compared = [row for row in experiment.table("scores") if row["system"] != "reference"]
    assert all(row["mcd"] and row["f0_rmse"] and not row["note"] for row in compared)

    answers = 0
    for way, viewport, scheme in (("keyboard", DESKTOP, "light"), ("phone", PHONE, "dark")):
        own = open_page(viewport, color_scheme=scheme)
        own.goto(link)
        taker = Taker(
            own, keyboard=way == "keyboard", look=lambda name, own=own, way=way: look(own, f"{way}-{name}")
        )
        answers += len(taker.take())
    assert len(experiment.table("ratings")) == answers > 0
    expect(page.locator(".figures dd").first).to_have_text("2")
    look(page, "dashboard")
