"""Two experimenters on a real server."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, bearer, who
from tests.support.api import TOKEN, Experiment
from tests.support.browsing import PHONE, assert_usable, go_to_tab, sign_in
from tests.support.processes import Server, earmark


def choose_password(page, password, again):
    page.get_by_label("New password").fill(password)
    page.get_by_label("The same again").fill(again)
    page.get_by_role("button", name="Save").click()


def test_inviting_sharing_and_tokens_leave_no_secret_in_the_log(open_page, tmp_path):
    with Server(tmp_path) as server:
        experiment = Experiment.opened(server.client)
        invitation = earmark("user", "add", "ben", env=server.env | {"EARMARK_PUBLIC_URL": server.url}).stdout
        ben = open_page(PHONE, color_scheme="dark")
        ben.goto(invitation)
        choose_password(ben, PASSWORD, "something else")
        assert_usable(ben)
        choose_password(ben, PASSWORD, PASSWORD)
        expect(ben.get_by_role("heading", name="Experiments")).to_be_visible()

        owner = open_page()
        sign_in(owner, server.url)
        owner.get_by_role("link", name="Trial").click()
        go_to_tab(owner, "Set-up")
        for name, shown in (("bne", "no experimenter called 'bne'"), ("Ben", "Stop sharing")):
            owner.get_by_label("Colleague's account").fill(name)
            owner.get_by_role("button", name="Share", exact=True).click()
            expect(owner.get_by_role("region", name="Sharing")).to_contain_text(shown)

        owner.set_viewport_size(PHONE)
        assert_usable(owner)

        ben.reload()
        ben.get_by_role("listitem").filter(has_text="shared by admin").get_by_role(
            "link", name="Trial"
        ).click()
        go_to_tab(ben, "Set-up")
        expect(ben.get_by_role("button", name="Leave it")).to_be_visible()
        expect(ben.get_by_role("button", name="Delete it")).to_have_count(0)

        ben.get_by_role("link", name="Account").click()
        ben.get_by_label("Current password").fill(PASSWORD)
        choose_password(ben, "a newer password", "a newer password")
        expect(ben.get_by_role("status")).to_have_text("Saved.")
        ben.get_by_label("What a new token is for").fill("<b>Laptop</b>")
        ben.get_by_role("button", name="Make a token").click()
        expect(ben.locator("#tokens")).to_contain_text("<b>Laptop</b>")
        token = ben.get_by_label("Your new token").input_value()
        assert who(server.client, bearer(token)) == "ben"
        assert_usable(ben)
        ben.on("dialog", lambda question: question.accept())
        with ben.expect_navigation():
            ben.get_by_role("button", name="Revoke").click()
        assert who(server.client, bearer(token)) is None

        listener = experiment.join()
        trial = listener.page()["trials"][0]
        with closing(sqlite3.connect(tmp_path / "data/earmark.sqlite")) as database:
            database.executescript("ALTER TABLE trials RENAME TO a; ALTER TABLE credentials RENAME TO b")
        assert listener.rate(trial, 1).status_code == 503
        assert server.client.get("/api/v1/account", headers=bearer(token)).status_code == 503
    log = (tmp_path / "server.log").read_text().removeprefix(server.output)
    secrets = [
        TOKEN,
        token,
        PASSWORD,
        *(url.strip().rpartition("/")[2] for url in (invitation, listener.url)),
    ]
    secrets += [cookie["value"] for cookie in ben.context.cookies()]
    assert "no such table" in log
    assert [secret for secret in [*secrets, "127.0.0.1"] if secret in log] == []
