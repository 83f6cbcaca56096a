from playwright.sync_api import expect

from tests.support.api import Experiment
from tests.support.browsing import DESKTOP, PHONE, assert_usable, sign_in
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
        expect(page.get_by_role("alert")).to_contain_text("votes.csv: no column names the system")
        assert_usable(page)
        page.get_by_role("button", name="who is the listener: 4 listeners, 2 systems (a, bbb)").click()
        expect(page.get_by_label("Role of who")).to_have_value("listener")
        expect(page.get_by_text("Read 32 ratings as mos")).to_contain_text("system and sentence from file")
        assert_usable(page)
        page.get_by_role("button", name="Show the report").click()
        expect(page.get_by_text("bbb is rated higher than a, by 2.00")).to_be_visible()
        page.get_by_role("heading", name="Systems", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("link", name="means.svg").click()
        assert ">bbb</text>" in download.value.path().read_text()

        page.goto(f"{server.url}/experiments/{Experiment.opened(server.client).id}/listeners")
        expect(page.locator("#planned")).to_contain_text("find a difference of 0.3 points among 3 systems")
        page.get_by_label("Smallest difference").fill("9")
        page.get_by_role("button", name="Work it out").click()
        expect(page.locator("#planned")).to_contain_text("does not fit the scale")


def test_roles_are_changed_beside_the_first_rows(open_page, tmp_path):
    rows = "".join(f"L{who},u{u},{4 + who % 2},{1 + u % 2},3\n" for who in range(4) for u in range(4))
    (tmp_path / "wide.csv").write_text('listener,item,"vits, new",<b>taco,shoes\n' + rows)
    (tmp_path / "long.csv").write_text("listener,system,rating\nK,a,4\n")
    with Server(tmp_path) as server:
        page = open_page(DESKTOP)
        sign_in(page, server.url)
        page.goto(f"{server.url}/analyze")
        said, chooser = page.locator("#reading .said"), page.get_by_label("Ratings", exact=True)
        chooser.set_input_files(tmp_path / "wide.csv")
        expect(said).to_contain_text("4 listeners, 3 systems, 4 sentences")
        expect(page.get_by_role("listitem").filter(has_text="<b>taco")).to_contain_text("1212")
        page.get_by_label("Role of shoes").select_option("Ignored")
        expect(said).to_contain_text("2 systems")
        page.get_by_label("Role of <b>taco").select_option("Ratings for this question")
        expect(said).to_contain_text("2 questions (vits, new, <b>taco)")
        page.get_by_label("Role of <b>taco").select_option("Rating")
        expect(said).to_contain_text("no column is plainly the system")
        page.get_by_role("button", name="Undo my choices").click()
        expect(said).to_contain_text("3 systems")
        page.get_by_label("Role of shoes").select_option("Ignored")
        expect(said).to_contain_text("2 systems")
        chooser.set_input_files(tmp_path / "long.csv")
        expect(said).to_contain_text("Read 1 rating as mos")
