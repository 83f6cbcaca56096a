"""A system is added to a MOS test that has ratings."""

from playwright.sync_api import expect

from tests.support.api import TOKEN, Experiment
from tests.support.browsing import PHONE, assert_usable
from tests.support.processes import Server
from tests.support.sounds import corpus, zipped


def test_the_page_asks_for_anchors_and_the_round_can_be_undone(tmp_path, open_page):
    upload = {"name": "new.zip", "mimeType": "application/zip", "buffer": zipped(corpus(["gamma"], 2))}
    with Server(tmp_path) as server:
        old = corpus(("reference", "alpha", "<b>, beta"), 2)
        test = Experiment.opened(server.client, files=old, practice_trials=0, metrics=[])
        test.join().answer()
        page = open_page(PHONE, base_url=server.url)
        page.request.post("/signin", form={"token": TOKEN})
        page.goto(f"/experiments/{test.id}/audio")
        page.locator("#pick-zip").set_input_files(upload)
        expect(page.get_by_role("alert")).to_contain_text("First choose the anchors")
        page.get_by_role("checkbox", name="<b>, beta").check()
        with page.expect_navigation():
            page.locator("#pick-zip").set_input_files(upload)
        expect(page.locator("#drop [role=status]")).to_contain_text("Round 2 adds gamma")
        expect(page.get_by_role("checkbox", name="<b>, beta")).to_be_checked()
        expect(page.get_by_role("button", name="Remove alpha")).to_have_count(0)
        assert_usable(page)
        page.on("dialog", lambda question: question.accept())
        with page.expect_navigation():
            page.get_by_role("button", name="Remove gamma", exact=True).click()
        expect(page.get_by_text("A new system begins round 2")).to_be_visible()
