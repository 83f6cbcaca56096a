from playwright.sync_api import expect

from tests.support.browsing import PHONE, assert_usable, sign_in
from tests.support.processes import Server
from tests.support.sounds import corpus, zipped

CONFIG = """
testname: <b>Codecs</b>
showButtonPreviousPage: true
pages:
  - {type: mushra, id: one, reference: reference/utt0.wav, stimuli: {mine: mine/utt0.wav}}
"""


def upload(page, label, name, content):
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def test_a_config_becomes_an_experiment_whose_export_comes_back(open_page, tmp_path):
    with Server(tmp_path) as server:
        page = open_page(PHONE)
        sign_in(page, server.url)
        expect(page.get_by_role("radio", checked=True)).to_have_value("mos")
        page.get_by_text("An experiment file or webMUSHRA config").click()
        upload(page, "YAML file", "mine.yaml", b"method: mos\nmax_trails: 9")
        page.get_by_role("button", name="Read the file").click()
        expect(page.get_by_role("alert")).to_contain_text("mine.yaml, line 2: max_trails")

        upload(page, "YAML file", "theirs.yaml", CONFIG.encode())
        upload(page, "Its audio", "audio.zip", zipped(corpus(("reference", "mine"), 1)))
        page.get_by_role("button", name="Read the file").click()
        expect(page.get_by_text("no such setting: showButtonPreviousPage")).to_be_visible()
        assert_usable(page)
        page.get_by_role("link", name="See the new experiment").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="export.zip").click()

        page.goto(server.url)
        page.get_by_text("An export from another Earmark").click()
        page.get_by_label("Exported zip").set_input_files(download.value.path())
        page.get_by_role("button", name="Import").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("<b>Codecs</b>", timeout=60_000)
        expect(page.locator(".tag.closed")).to_be_visible()
        expect(page.locator(".tag", has_text="imported")).to_be_visible()
        page.goto(server.url)
        expect(page.locator(".experiments .tag", has_text="imported")).to_have_count(1)
