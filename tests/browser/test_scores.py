from playwright.sync_api import expect

from tests.support.api import Experiment
from tests.support.articulation import articulated_corpus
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

        listed = page.get_by_role("row", name="utt1").locator(".number").all_inner_texts()
        page.get_by_role("link", name="utt1").click()
        expect(page.locator("td.number")).to_have_text(listed)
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


def test_train_a_model_attach_it_and_see_the_articulation(tmp_path, open_page):
    def chosen(files):
        return [
            {"name": name, "mimeType": "application/octet-stream", "buffer": data}
            for name, data in files.items()
        ]

    spoken = {
        "reference": articulated_corpus([9], seconds=1),
        "other": articulated_corpus([9], speaker=2, seconds=1),
    }
    with Server(tmp_path, workers=1) as server:
        files = {f"{system}/s09.wav": files["s09.wav"] for system, files in spoken.items()}
        experiment = Experiment.opened(server.client, files=files)
        page = open_page(PHONE)
        sign_in(page, str(server.client.base_url))
        expect(page.get_by_role("link", name="models")).to_have_count(0)
        page.goto(f"{server.url}/experiments/{experiment.id}/scores")
        expect(page.get_by_role("heading", name="Articulation")).to_have_count(0)
        page.get_by_role("link", name="add an inversion model").click()
        page.get_by_label("Audio and EMA files").set_input_files(chosen(articulated_corpus(5, seconds=1)))
        page.get_by_label("Name", exact=True).fill("<i>Anna")
        page.get_by_label("Method").select_option("gsc")
        page.get_by_role("button", name="Upload and train").click()
        expect(page.get_by_role("heading", name="<i>Anna ready")).to_be_visible(timeout=120_000)
        assert_usable(page)
        page.goto(server.url)
        expect(page.get_by_role("link", name="Your inversion models")).to_be_visible()

        page.goto(str(server.client.base_url.join(f"/experiments/{experiment.id}/scores")))
        page.locator("#inversion select").select_option(label="<i>Anna")
        page.get_by_role("button", name="Use this model").click()
        page.get_by_label("EMA files").set_input_files(chosen({"s09.ema": spoken["reference"]["s09.ema"]}))
        page.get_by_role("button", name="Upload EMA").click()
        expect(page.locator("#ema [role=status]")).to_have_text("Added 1.")
        experiment.wait_for_scores()
        page.get_by_role("link", name="s09").click()
        expect(page.get_by_alt_text("Each articulator's movement")).to_have_js_property("naturalWidth", 1170)
        assert_usable(page)
        page.goto(str(server.client.base_url.join(f"/api/v1/experiments/{experiment.id}/report.html")))
        page.get_by_role("heading", name="Articulation", exact=True).click()
        expect(page.get_by_role("img", name="Movement of tt_x in other/s09")).to_be_visible()
        assert_usable(page)


def test_choose_the_metrics_of_an_experiment_without_a_reference(tmp_path, open_page):
    with Server(tmp_path) as server:
        experiment = Experiment.opened(server.client, files=corpus(("a", "b"), 1))
        page = open_page(PHONE)
        sign_in(page, str(server.client.base_url))
        page.goto(str(server.client.base_url.join(f"/experiments/{experiment.id}/scores")))
        means = page.get_by_role("region", name="Means by system").get_by_role("rowheader")
        page.get_by_label("Mean F0").uncheck()
        page.get_by_role("button", name="Use these metrics").click()
        expect(means).to_have_count(4)
        assert_usable(page)
        page.get_by_role("button", name="Use the defaults").click()
        expect(means).to_have_count(5)
        page.get_by_role("link", name="utt0").click()
        expect(page.get_by_role("button", name="Play")).to_have_text(["Play a"])
