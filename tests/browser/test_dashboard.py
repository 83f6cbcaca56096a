import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.api import Experiment, rows_of
from tests.support.browsing import DESKTOP, PHONE, Taker, assert_usable, go_to_tab, sign_in
from tests.support.processes import Server
from tests.support.sounds import corpus, voice, wav, write_folder, zipped


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), workers=1) as running:
        yield running


def create(server, page, method):
    sign_in(page, server.url)
    page.get_by_label("Name").fill("<b>Mine</b>")
    page.get_by_label(method).check()
    assert_usable(page)
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("heading", name="<b>Mine</b>")).to_be_visible()
    return Experiment(server.client, page.url.split("/")[-2])


def drop(page, path):
    """As a file manager does it."""
    page.locator("#drop").scroll_into_view_if_needed()
    box, session = page.locator("#drop").bounding_box(), page.context.new_cdp_session(page)
    where = {
        "x": box["x"] + 20,
        "y": box["y"] + 20,
        "data": {"items": [], "files": [str(path)], "dragOperationsMask": 1},
    }
    for event in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": event, **where})


@pytest.mark.parametrize(
    ("viewport", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "phone"]
)
def test_from_a_dropped_folder_to_the_report(server, open_page, tmp_path, viewport, scheme):
    page = open_page(viewport, color_scheme=scheme, permissions=["clipboard-read", "clipboard-write"])
    experiment = create(server, page, "Mean opinion score")
    files = corpus(("natürlich", "alpha", "beta"), 2) | {
        "beta/utt1.wav": wav(np.zeros(4000)),
        "notes.txt": b"hi",
    }
    drop(page, write_folder(tmp_path / "audio", files))
    expect(page.locator("#grid-summary")).to_contain_text("6 clips: 3 systems, 2 utterances. 1 silent")
    expect(page.locator("#drop")).to_contain_text("not being audio: audio/notes.txt")

    go_to_tab(page, "Set-up")
    page.get_by_role("combobox", name="Reference").select_option("natürlich")
    page.get_by_label("Practice trials").fill("0")
    go_to_tab(page, "Results")
    expect(page.locator("#scoring")).to_contain_text("Scored 4 of 4", timeout=120_000)

    page.get_by_role("link", name="Preview").click()
    assert len(Taker(page).take()) == 6
    assert experiment.status()["listeners"]["total"] == 0
    page.get_by_role("link", name="Back to the experiment").click()

    page.get_by_role("button", name="Open the test").click()
    page.get_by_role("button", name="Copy link").click()
    assert page.evaluate("navigator.clipboard.readText()") == f"{server.url}/listen/{experiment.code}"
    rank = {}  # a rating that follows the clip, so that no order of trials makes all means equal
    for listener in (experiment.join() for _ in range(3)):
        listener.answer(lambda trial, who=listener: rank.setdefault(who.hear(trial)[0], len(rank)) % 5 + 1)
    assert len(rank) == 6
    expect(page.locator(".figures dd")).to_have_text(["3", "0", "0", "18"])
    assert_usable(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="ratings.csv").click()
    assert len(rows_of(download.value.path().read_text())) == 18
    page.get_by_role("link", name="Read the report").click()
    for part in ("Metrics against listeners", "Systems"):
        page.get_by_role("heading", name=part, exact=True).click()
    expect(page.get_by_role("img", name="Scatter plot of mcd")).to_be_visible()
    assert_usable(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="systems.csv").click()
    assert [row["n"] for row in rows_of(download.value.path().read_text())] == ["6", "6", "6"]


def test_a_bad_zip_is_named_and_a_good_one_follows(server, open_page, tmp_path):
    page = open_page()
    experiment = create(server, page, "Intonation difference")
    (tmp_path / "bad.zip").write_bytes(zipped(corpus() | {"beta/utt1.wav": b"words"}))
    drop(page, tmp_path / "bad.zip")
    expect(page.get_by_role("alert")).to_contain_text("beta/utt1.wav: not audio")
    (tmp_path / "good.zip").write_bytes(zipped(corpus()))
    page.locator("#pick-zip").set_input_files(tmp_path / "good.zip")
    expect(page.locator("#grid-summary")).to_contain_text("no problems found")

    go_to_tab(page, "Set-up")
    for label, value in {
        "System": "beta",
        "Utterance": "utt1",
        "Score": "3",
        "Groups: alpha": "neural",
    }.items():
        page.get_by_role("textbox", name=label, exact=True).fill(value)
    with page.expect_navigation():
        page.get_by_role("button", name="Save settings").click()
    settings = experiment.status()["settings"]
    assert settings["examples"] == [{"system": "beta", "utterance": "utt1", "score": 3}]
    assert settings["groups"] == {"alpha": "neural"}


def choose(page, button, name, data):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def test_a_folder_with_its_table_and_prompts_and_then_single_clips(server, open_page, tmp_path):
    page = open_page(PHONE)
    experiment = create(server, page, "Speaker similarity")
    files = {f"audio/{path}": data for path, data in corpus(("alpha", "beta"), 2).items()}
    table = b"utterance,speaker,prompt\nutt0,<i>ann</i>,prompts/a.wav\nutt1,bob,"
    drop(
        page, write_folder(tmp_path / "set", files | {"prompts/a.wav": wav(voice()), "utterances.csv": table})
    )
    expect(page.locator("#drop")).to_contain_text("Read 2 speakers, 1 prompt from set/utterances.csv")
    expect(page.locator("#grid")).to_contain_text("speaker <i>ann</i>")
    assert_usable(page)

    choose(page, "Add (prompt)/utt1", "b.wav", b"words")
    expect(page.get_by_role("alert")).to_contain_text("b.wav: not audio")
    choose(page, "Add (prompt)/utt1", "b.wav", wav(voice(seconds=0.7)))
    expect(page.locator("#utterances-summary")).to_contain_text("2 prompts")
    page.wait_for_load_state()
    choose(page, "Replace beta/utt0", "take2.wav", wav(voice(seconds=0.9)))
    expect(page.locator("#grid")).to_contain_text("0.9 s")
    page.wait_for_load_state()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove alpha/utt1").click()
    expect(page.get_by_role("button", name="Add alpha/utt1")).to_be_visible()
    page.wait_for_load_state()
    choose(page, "Choose a table", "more.csv", b"utterance,emotion\nutt0,glad")
    expect(page.locator("#utterances")).to_contain_text("Read the column emotion from more.csv")
    rows = experiment.call("GET", "/stimuli").json()["rows"]
    assert [[cell["seconds"] for cell in row] for row in rows] == [[1, 0.3, 0.9], [0.7, None, 0.31]]


def test_deleting_asks_first(server, open_page):
    page = open_page()
    experiment = create(server, page, "ABX")
    go_to_tab(page, "Set-up")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Delete it").click()
    assert experiment.call("GET").status_code == 200
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_role("heading", name="Experiments")).to_be_visible()
    assert experiment.call("GET").status_code == 404


def test_the_api_description_loads_from_this_server_alone(server, open_page):
    page, fetched = open_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/api/v1/score").first).to_be_visible()
    assert all(url.startswith((server.url, "data:")) for url in fetched)
