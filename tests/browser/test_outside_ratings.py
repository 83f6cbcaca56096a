from playwright.sync_api import expect

from tests.support.api import Experiment
from tests.support.browsing import PHONE, assert_usable, sign_in
from tests.support.processes import Server


def test_upload_ratings_and_plan_a_test(open_page, tmp_path):
    rows = (
        f"L{who},{system}_{u}.wav,{len(system) + (who + u) % 2}\n"
        for who in range(4)
        for system in ("a", "bbb")
        for u in range(4)
    )
    (tmp_path / "votes.csv").write_text("who,file,vote\n" + "".join(rows))
    with Server(tmp_path) as server:
        page = open_page(PHONE)
        sign_in(page, server.url)
        page.get_by_role("link", name="Analyse ratings").click()
        page.get_by_label("Ratings", exact=True).set_input_files(tmp_path / "votes.csv")
        page.get_by_role("button", name="Show the report").click()
        expect(page.get_by_role("alert")).to_contain_text("votes.csv: no column is plainly the listener")
        assert_usable(page)
        page.get_by_label("Listener's column").fill("who")
        page.get_by_label("Pattern").fill("{system}_{utterance}")
        page.get_by_role("button", name="Show the report").click()
        expect(page.get_by_text("bbb is rated higher than a, by 2.00")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="means.svg").click()
        assert ">bbb</text>" in download.value.path().read_text()

        page.goto(f"{server.url}/experiments/{Experiment.opened(server.client).id}")
        expect(page.locator("#planned")).to_contain_text("find a difference of 0.3 points among 3 systems")
        page.get_by_label("Smallest difference").fill("9")
        page.get_by_role("button", name="Work it out").click()
        expect(page.locator("#planned")).to_contain_text("does not fit the scale")
