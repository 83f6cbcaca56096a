from playwright.sync_api import expect

from tests.support.api import Experiment
from tests.support.browsing import PHONE, assert_usable, sign_in
from tests.support.processes import Server
from tests.support.sounds import corpus


def test_upload_labels_then_see_and_hear_a_stimulus(tmp_path, open_page):
    with Server(tmp_path, workers=1) as server:
        experiment = Experiment.opened(server.client, files=corpus(("reference", "<b>a&b"), 2, seconds=1))
        page = open_page(PHONE)
        sign_in(page, str(server.client.base_url))
        page.get_by_role("link", name="Trial").click()
        page.get_by_role("link", name="See the scores").click()

        def upload(text):
            files = [{"name": f"utt{u}.lab", "mimeType": "text/plain", "buffer": text} for u in (0, 1, 7)]
            page.get_by_label("Label files").set_input_files(files)
            page.get_by_role("button", name="Upload labels").click()

        upload(b"words")
        expect(page.locator("#labels [role=alert]")).to_contain_text("utt0.lab, line 1")
        upload(b"0.2 0.6 a")
        expect(page.locator("#labels [role=status]")).to_have_text(
            "Added 2. Left out, of another kind or matching no stimulus: utt7.lab."
        )
        page.get_by_label("Highest F0").fill("500")
        with page.expect_navigation():
            page.get_by_role("button", name="Save and score again").click()
        experiment.wait_for_scores()
        page.reload()
        assert_usable(page)

        page.get_by_role("link", name="utt1").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("<b>a&b/utt1")
        expect(page.get_by_role("row", name="F0 RMSE (Hz), on pitch events")).to_contain_text(
            "f0_ceiling:500"
        )
        expect(page.locator("img.pair")).to_have_js_property("naturalWidth", 1170)
        for system in ("reference", "<b>a&b"):
            with page.expect_response(lambda response: "/audio?" in response.url) as heard:
                page.get_by_role("button", name=f"Play {system}").click()
            assert heard.value.ok
        assert_usable(page)
