from collections import Counter
from contextlib import closing
from random import Random

from playwright.sync_api import expect

import earmark
from earmark.services.core.queries import load_experiment
from earmark.services.listening.standing import standings
from earmark.settings import Settings
from earmark.storage.database import Database, database_url
from tests.support.api import Experiment, Listener, rows_of, wait_for
from tests.support.browsing import Taker, assert_usable, go_to_tab, sign_in
from tests.support.processes import Server
from tests.support.sounds import corpus, zipped

QUALITY = {"alpha": 0, "beta": 0.5, "gamma": 1, "delta": 3}
UTTERANCES = 12


def systems_by_sound(experiment):
    def heard(system, utterance):
        return experiment.call("GET", "/audio", params={"system": system, "utterance": utterance}).content

    return {heard(system, f"utt{u}"): system for system in QUALITY for u in range(UTTERANCES)}


def simulate_until_full(server, experiment, systems, rng):
    """One after the other, each once the server has taken in the one before."""

    def choose(trial):
        a, b = (QUALITY[systems[clip]] + rng.gauss(0, 0.5) for clip in listener.hear(trial))
        return "a" if a > b else "b"

    def is_steered():
        with db.read() as connection:
            (standing,) = standings(connection, load_experiment(connection, experiment.id))
        return standing.is_current

    with closing(Database(database_url(Settings(data=server.folder / "data", database_url=None)))) as db:
        while wait_for(is_steered):
            if (joined := server.client.post(f"/api/v1/listen/{experiment.code}")).status_code == 410:
                return
            listener = Listener(server.client, joined.json()["token"])
            listener.answer(choose)


def verdicts(report):
    return [(row["a"], row["b"], row["significant"], row["p_adjusted"]) for row in report["comparisons"]]


def test_an_adaptive_test_from_its_creation_until_it_closes_itself(open_page, tmp_path):
    with Server(tmp_path) as server:
        page = open_page()
        sign_in(page, server.url)
        page.get_by_label("Name").fill("Checkpoints")
        page.get_by_label("Preference").check()
        page.get_by_role("button", name="Create").click()
        (tmp_path / "audio.zip").write_bytes(zipped(corpus(QUALITY, UTTERANCES)))
        page.locator("#pick-zip").set_input_files(tmp_path / "audio.zip")
        expect(page.locator("#grid-summary")).to_contain_text("48 clips")
        experiment = Experiment(server.client, page.url.split("/")[-2])
        go_to_tab(page, "Set-up")
        for label, value in {"Max trials": "8", "Practice trials": "0", "Budget": "400"}.items():
            page.get_by_label(label, exact=True).fill(value)
        page.get_by_label("Stop early").check()
        page.get_by_role("combobox", name="Goal").select_option("best")
        go_to_tab(page, "Results")
        page.get_by_role("button", name="Open the test").click()
        expect(page.locator(".budget")).to_contain_text("0 of 400 ratings are in. Look 1 of 5 comes at 80.")

        person = open_page()
        person.goto(page.get_by_label("Listeners' link").input_value())
        taker = Taker(person)
        taker.begin()
        systems, rng = systems_by_sound(experiment), Random(0)
        simulate_until_full(server, experiment, systems, rng)
        expect(page.get_by_role("heading", name="Next: wait for the last listeners")).to_be_visible()
        expect(page.locator("#results")).to_contain_text("Provisional")

        while person.locator("#screen").get_attribute("data-showing") == "page":
            taker.hear(person)
            taker.press(person.get_by_role("button", name="Equal"))
            taker.go_on()
        taker.arrive("thanks")
        simulate_until_full(server, experiment, systems, rng)  # nobody, unless those votes undid the answer
        expect(page.locator("#closed")).to_contain_text("The test closed itself. Answered at look")
        expect(page.locator("#results table").first).to_be_visible()
        expect(page.locator("#results")).not_to_contain_text("Provisional")
        assert_usable(page)

        with page.expect_download() as download:
            page.get_by_role("link", name="ratings.csv").click()
        download.value.save_as(tmp_path / "ratings.csv")
        report = experiment.report()

    rows = rows_of((tmp_path / "ratings.csv").read_text())
    assert {(row["test_goal"], row["test_budget"], row["test_looks"]) for row in rows} == {
        ("best", "400", "5")
    }
    assert len(rows) < 400
    heard = Counter(row[side] for row in rows for side in ("system_a", "system_b"))
    assert heard["delta"] > 1.5 * heard["alpha"]
    assert verdicts(earmark.analyze(tmp_path / "ratings.csv").to_dict()) == verdicts(report)
    assert sum(significant for *pair, significant, _ in verdicts(report) if "delta" in pair) == 3
