"""The experimenter's pages lose no change, show what is going on, and offer only what works there."""

import re

import pytest
from playwright.sync_api import expect

from earmark.offline.ratings.options import Options
from tests.support.accounts import PASSWORD
from tests.support.api import AUTH, TOKEN, Experiment
from tests.support.browsing import assert_usable, go_to_tab
from tests.support.processes import Server, earmark
from tests.support.sounds import corpus, voice, wav, write_folder, zipped

FILES = corpus(("reference", "alpha"), 2)
CONSENT = "My own consent text"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def page(server, open_page):
    """Signed in."""
    opened = open_page(fast=False, base_url=server.url)
    opened.request.post("/signin", form={"token": TOKEN})
    return opened


def shown(page, experiment, path=""):
    page.goto(f"/experiments/{experiment.id}{path}")
    return experiment


def draft(server, files=FILES):
    experiment = Experiment.draft(server.client)
    assert experiment.upload(files).is_success
    return experiment


def field(page, setting):
    found = page.locator(f"[data-setting={setting}]")
    found.evaluate("field => field.closest('details').open = true")
    return found.locator("input, textarea")


def file_of(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()


def test_no_action_drops_unsaved_settings(server, page):
    experiment = shown(page, Experiment.draft(server.client), "/setup")

    def upload():
        go_to_tab(page, "Audio")
        with page.expect_navigation():
            page.locator("#pick-zip").set_input_files(file_of("a.zip", zipped(FILES)))
        go_to_tab(page, "Set-up")

    def preview():
        press(page, "Preview", "link")
        expect(page.get_by_text(f"{CONSENT}: preview")).to_be_visible()
        shown(page, experiment, "/setup")

    def download():
        with page.expect_download() as saved:
            page.get_by_role("link", name="Download as YAML").click()
        assert f"{CONSENT}: download" in saved.value.path().read_text()

    def copy():
        press(page, "Copy this experiment")
        expect(field(page, "consent")).to_have_value(f"{CONSENT}: copy")
        shown(page, experiment, "/setup")

    def open_it():
        press(page, "Open the test")

    for action in (upload, preview, download, copy, open_it):
        field(page, "consent").fill(text := f"{CONSENT}: {action.__name__}")
        action()
        assert experiment.status()["settings"]["consent"] == text
    assert experiment.status()["state"] == "open"


def test_a_setting_that_is_refused_stops_the_opening_and_stays_in_the_form(server, page):
    experiment = shown(page, draft(server), "/setup")
    field(page, "language").fill("no such")
    page.get_by_role("button", name="Open the test").click()
    expect(page.get_by_role("alert")).to_contain_text("must be a language code")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    assert experiment.status()["state"] == "draft"
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("alert")).to_contain_text("must be a language code")
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("link", name="Account").click(no_wait_after=True)
    assert asked.value.type == "beforeunload"
    expect(field(page, "language")).to_have_value("no such")


def test_one_form_of_the_scores_page_does_not_drop_anothers_change(server, page):
    experiment = shown(page, draft(server), "/scores")
    page.get_by_label("Highest F0").fill("500")
    page.get_by_label("Mean F0").check()
    press(page, "Use these metrics")
    expect(page.get_by_label("Highest F0")).to_have_value("500")
    assert "f0_mean" in experiment.status()["settings"]["metrics"]


def test_a_change_asks_before_it_restarts_a_listener(server, page):
    experiment, asked = shown(page, Experiment.opened(server.client, files=FILES), "/setup"), []
    listener = experiment.join()
    listener.answer(limit=1)

    def decline(dialog):
        asked.append(dialog.message)
        dialog.dismiss()

    page.on("dialog", decline)
    field(page, "thanks").fill("This alters no trial.")
    go_to_tab(page, "Audio")
    page.locator("#pick-zip").set_input_files(file_of("a.zip", zipped(corpus(("beta",), 2))))
    expect(page.get_by_role("alert")).to_contain_text("This change was not made")
    go_to_tab(page, "Set-up")
    field(page, "consent").fill(CONSENT)
    page.get_by_role("button", name="Save settings").click()
    expect(page.locator("#settings [role=alert]")).to_contain_text("This change was not made")
    assert [message[:21] for message in asked] == ["1 listener has begun "] * 2
    assert listener.page()["trials"]

    page.remove_listener("dialog", decline)
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Save settings")
    assert (experiment.status()["settings"]["consent"], experiment.status()["listeners"]["total"]) == (
        CONSENT,
        0,
    )


def test_a_config_without_audio_names_the_clips_that_come_later(server, page, tmp_path):
    config = "pages:\n- {type: mushra, id: one, reference: res/wav/r.wav, stimuli: {mine: res/wav/m.wav}}"
    made = server.client.post("/api/v1/experiment-files", files={"file": ("c.yaml", config)}, headers=AUTH)
    shown(page, Experiment(server.client, made.json()["id"]), "/audio")
    expect(page.locator("#drop")).to_contain_text("Still to come: 2, such as res/wav/")
    folder = write_folder(tmp_path / "wav", dict(zip(["r.wav", "m.wav"], FILES.values(), strict=False)))
    page.locator("#pick-folder").set_input_files(folder)
    expect(page.locator("#grid thead th")).to_contain_text(["Utterance", "reference", "mine"])


def test_live_counts_go_on_while_the_focus_is_among_them(server, page):
    experiment = Experiment.opened(server.client, files=FILES, practice_trials=0)
    listener = experiment.join()
    shown(page, experiment, "/listeners")
    (coverage := page.get_by_role("region", name="Coverage")).focus()
    listener.answer()
    expect(page.locator(".figures dd")).to_have_text(["1", "0", "0", "4"], timeout=10_000)
    expect(coverage).to_be_focused()
    names = page.locator("#progress :is(dt, thead th)").all_inner_texts()
    assert len(set(names)) == len(names) > 8


def test_a_second_click_while_the_copy_loads_copies_nothing(server, page):
    shown(page, Experiment.draft(server.client, name="Once"), "/setup")
    # "No content" leaves the browser on this page, as a slow reply does.
    page.route(re.compile(r"\d/experiments/\w+/setup$"), lambda route: route.fulfill(status=204))
    button = page.get_by_role("button", name="Copy this experiment")
    with page.expect_response(lambda response: response.status == 204):
        button.click()
    assert button.is_disabled()


def test_problems_are_named_beside_the_open_button(server, page):
    shown(page, draft(server, FILES | {"alpha/utt1.wav": wav(0 * voice())}))
    expect(page.get_by_role("region", name="Next step")).to_contain_text("1 silent", timeout=1000)
    assert_usable(page)
    page.get_by_role("link", name="See the clips").click()
    expect(page.locator("#grid .problem")).to_be_in_viewport()


def test_an_invited_colleague_signs_in_to_the_page_asked_for_and_sees_no_erase(server, page, open_page):
    invitation = earmark("user", "add", "ben", env=server.env).stdout.strip()
    assert invitation.startswith(f"{server.url}/signin/")
    open_page().request.post(invitation, form={"password": PASSWORD})
    experiment = Experiment.opened(server.client, files=FILES)
    experiment.join()
    experiment.call("PUT", "/shares/ben")
    shown(page, experiment, "/listeners")
    expect(page.get_by_role("button", name="Erase L001")).to_be_visible()

    bens = open_page(base_url=server.url)
    shown(bens, experiment, "/listeners")
    bens.get_by_label("Name").fill("ben")
    for password in ("a wrong one", PASSWORD):
        bens.get_by_label("Password").fill(password)
        press(bens, "Sign in")
    expect(bens.get_by_role("rowheader", name="L001").last).to_be_visible()
    assert bens.get_by_role("button", name="Erase").count() == 0


def test_signed_out_a_download_fails_and_a_report_asks_to_sign_in(server, page):
    experiment = shown(page, draft(server))
    page.context.clear_cookies()
    with page.expect_download() as download:
        page.get_by_role("link", name="ratings.csv").click()
    assert download.value.failure()
    page.get_by_role("button", name="Open the test").click()
    expect(page.get_by_role("region", name="Next step").get_by_role("alert")).to_contain_text("signed out")
    press(page, "Read the report", "link")
    page.get_by_label("Token").fill(TOKEN)
    press(page, "Sign in")
    assert page.url.endswith(f"/{experiment.id}/report.html") and page.title() == "Trial · report"


def test_messages_name_the_forms_fields_and_the_report_can_be_saved(page):
    page.goto("/analyze")
    script = "/static/experimenter/options.js"
    label = f"async (name) => (await import('{script}')).labelOf(name, document.forms.analyse)"
    flags = Options.model_fields.keys() - {"names"}  # names are given as NAME=FILE
    assert [name for name in flags if not page.evaluate(label, name)] == []
    rows = "".join(f"L{who},{system},{who + 5}\n" for who in range(3) for system in "ab")
    page.get_by_label("Ratings", exact=True).set_input_files(
        file_of("r.csv", f"listener,system,rating\n{rows}".encode())
    )
    expect(page.locator("#reading .said")).to_contain_text(re.compile("“Scale”|Choose what is right"))
    page.get_by_text("More options").click()
    page.get_by_label("Only these rows").fill("--scale")
    page.get_by_label("Only these rows").blur()
    expect(page.locator("#reading .said")).to_have_text("“Only these rows” takes COLUMN=VALUE, not '--scale'")
    page.get_by_label("Only these rows").fill("")
    page.get_by_label("Scale", exact=True).fill("1-7")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert download.value.suggested_filename == "report.html"
    assert "<h1>r.csv</h1>" in download.value.path().read_text()
    assert "--" not in page.locator("main").inner_text()


def test_a_plan_for_no_difference_says_what_is_wrong(server, page):
    shown(page, draft(server), "/listeners")
    expect(page.locator("#planned")).not_to_be_empty()
    page.get_by_label("Smallest difference").fill("0")
    page.get_by_role("button", name="Work it out").click()
    expect(page.locator("#planned")).to_contain_text("must be more than 0")


def test_a_plan_for_minutes_and_pay_gives_the_cost(server, page):
    shown(page, draft(server), "/listeners")
    expect(page.locator("#planned")).not_to_be_empty()
    page.get_by_label("Minutes of all listeners").fill("300")
    page.get_by_label("Pay for an hour").fill("12")
    page.get_by_role("button", name="Work it out").click()
    expect(page.locator("#planned")).to_contain_text("With 300 listener-minutes")
    expect(page.locator("#planned")).to_contain_text("At 12 an hour that costs")


def test_the_button_of_the_clip_that_plays_shows_it(server, page):
    shown(
        page,
        draft(server, corpus(("reference", "alpha"), 1, seconds=2)),
        "/compare?system=alpha&utterance=utt0",
    )
    playing = page.get_by_role("button", pressed=True)
    for system in ("reference", "alpha"):
        page.get_by_role("button", name=f"Play {system}").click()
        expect(playing).to_have_text([f"Play {system}"])
    expect(playing).to_have_count(0)
    page.route(re.compile(r"/audio\?"), lambda route: route.fulfill(status=503))
    page.get_by_role("button", name="Play reference").click()
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    expect(playing).to_have_count(0)


def test_a_setting_that_is_changed_before_the_script_runs_is_saved(server, page):
    experiment, held = Experiment.draft(server.client), []
    page.route("**/dashboard.js", lambda route: held.append(route))
    page.goto(f"/experiments/{experiment.id}/setup", wait_until="commit")
    consent = "document.querySelector('[data-setting=consent] textarea')"
    page.wait_for_function(f"() => {consent}?.value && document.readyState !== 'loading'", polling=20)
    page.evaluate(f"text => {consent}.value = text", CONSENT)
    held[0].continue_()
    page.unroute("**/dashboard.js")
    page.wait_for_load_state()
    go_to_tab(page, "Audio")
    assert CONSENT in server.client.get(f"/api/v1/experiments/{experiment.id}", headers=AUTH).text


def test_a_file_s_audio_chooses_the_folder_of_its_zip(page):
    sets = {"old": corpus(("a", "b"), 1), "new": corpus(("c", "d"), 1)}
    files = {f"{name}/{clip}": data for name in sets for clip, data in sets[name].items()}
    page.goto("/")
    page.get_by_text("An experiment file or webMUSHRA config").click()
    page.get_by_label("YAML file").set_input_files(file_of("e.yaml", b"method: mos\naudio: new"))
    page.get_by_label("Its audio").set_input_files(file_of("a.zip", zipped(files)))
    page.get_by_role("button", name="Read the file").click()
    press(page, "See the new experiment", "link")
    go_to_tab(page, "Audio")
    expect(page.locator("#grid thead th")).to_have_text(
        [re.compile(f"^\\s*{s}") for s in ("Utterance", "c", "d")]
    )


def test_an_erased_listener_s_number_is_not_used_again(server, page):
    experiment = Experiment.opened(server.client, files=FILES)
    experiment.join().answer()
    shown(page, experiment, "/listeners")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Erase L001")
    assert experiment.call("PATCH", json={"max_trials": 3}).is_success
    experiment.join().answer()
    page.reload()
    expect(page.get_by_role("button", name="Erase L")).to_have_attribute("aria-label", "Erase L002")
