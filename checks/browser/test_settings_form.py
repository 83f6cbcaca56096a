import pytest
from playwright.sync_api import expect

from earmark.methods import all_methods
from tests.support.api import Experiment
from tests.support.browsing import DESKTOP, PHONE, assert_usable, sign_in
from tests.support.designs import RICH
from tests.support.processes import Server
from tests.support.sounds import corpus

EVERY_SETTING = (
    "async () => (await import('/static/experimenter/settings.js')).everySetting(document.forms.settings)"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def signed_in(server, open_page, viewport=DESKTOP, **options):
    page = open_page(viewport, **options)
    sign_in(page, server.url)
    return page


def show(server, page, experiment):
    page.goto(f"{server.url}/experiments/{experiment.id}/setup")
    page.eval_on_selector_all("#settings details", "all => all.forEach((own) => (own.open = true))")


def save(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Save settings").click()


def setting(page, name):
    return page.locator(f"[data-setting={name}]")


def test_every_setting_is_shown_as_it_is_and_an_untouched_form_changes_nothing(server, open_page):
    page = signed_in(server, open_page)
    rich = RICH | {"trapping_clips": [{"system": ["beta", "alpha"], "utterance": "utt0", "answer": "2"}]}
    for method, settings in [*((method, {}) for method in all_methods()), ("dmos", rich)]:
        experiment = Experiment.draft(server.client, method, **settings)
        before = experiment.status()["settings"]
        show(server, page, experiment)
        shown = page.evaluate(EVERY_SETTING)
        assert {*shown, "texts", "show_texts", "metrics", "order"} == {*before, "name"}
        save(page)
        assert experiment.status()["settings"] == before
        assert experiment.call("PATCH", json=shown).json()["settings"] == before


def test_records_lists_and_messages_are_entered(server, open_page):
    page = signed_in(server, open_page)
    experiment = Experiment.opened(server.client, after=RICH["after"], target_listeners=9)
    show(server, page, experiment)
    rows = {
        "questions": {
            "Name": "two words",
            "Text": "Clear?",
            "Low": "0",
            "Step": "0.5",
            "Labels": "No\n\nYes\n",
        },
        "before": {"Name": "age", "Text": "Age?"},
        "messages": {"In place of": "Continue", "Write": "On, on"},
    }
    for name, cells in rows.items():
        setting(page, name).get_by_role("button", name="Add a row").click()
        for label, value in cells.items():
            setting(page, name).get_by_label(label).fill(value)
    setting(page, "before").get_by_label("Numeric").check()
    setting(page, "after").get_by_role("button", name="Remove this row").click()
    setting(page, "gold_clips").get_by_role("button", name="Add a row").click()
    page.get_by_label("Target listeners").fill("")
    page.get_by_label("Kept parameters").fill("")
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_role("alert")).to_contain_text("questions, item 1, name: must be one word")

    setting(page, "questions").get_by_label("Name").fill("clear")
    page.get_by_label("Min seconds").fill("-1")
    page.get_by_text("Quality control").click()
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_label("Min seconds")).to_be_focused()
    page.get_by_label("Min seconds").fill("2")
    experiment.call("PATCH", json={"thanks": "Set meanwhile"})
    save(page)
    expected = {
        "questions": [
            {"name": "clear", "text": "Clear?", "low": 0, "high": None, "step": 0.5, "labels": ["No", "Yes"]}
        ],
        "before": [{"name": "age", "text": "Age?", "options": None, "numeric": True, "optional": False}],
        "messages": {"Continue": "On, on"},
        "after": [],
        "gold_clips": [],
        "target_listeners": None,
        "kept_parameters": [],
        "min_seconds": 2,
        "thanks": "Set meanwhile",
    }
    saved = experiment.status()["settings"]
    assert {name: saved[name] for name in expected} == expected
    expect(page.get_by_label("Min seconds")).to_be_visible()


def test_a_prompt_file_lets_a_transcription_test_open(server, open_page):
    page, experiment = signed_in(server, open_page), Experiment.draft(server.client, "transcription")
    experiment.upload(corpus(utterances=2))
    show(server, page, experiment)
    page.get_by_label("Max trials").fill("7")
    file = {"name": "p.txt", "mimeType": "text/plain", "buffer": b"other Words"}
    page.locator("#pick-texts").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("p.txt: its lines start with other")
    with page.expect_navigation():
        page.locator("#pick-texts").set_input_files(file | {"buffer": b"utt0 One, two\nutt1 Three"})
    expect(page.get_by_role("button", name="Open the test")).to_be_enabled()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as YAML").click()
    assert {"  utt0: One, two", "max_trials: 7"} <= set(download.value.path().read_text().splitlines())
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_navigation():
        page.get_by_role("button", name="Remove the texts").click()
    assert experiment.status()["settings"]["texts"] == {}


def test_on_a_phone_and_with_ratings(server, open_page):
    page = signed_in(server, open_page, PHONE, color_scheme="dark")
    show(server, page, Experiment.opened(server.client, **RICH))
    assert_usable(page)
    experiment = Experiment.opened(server.client)
    experiment.join().answer(limit=3)
    show(server, page, experiment)
    expect(page.get_by_label("Max trials")).to_be_disabled()
    page.get_by_label("Completion code").fill("007")
    save(page)
    assert experiment.status()["settings"]["completion_code"] == "007"
