import pytest

from earmark.offline.samples.page import write_samples
from tests.support.browsing import DESKTOP, PHONE, assert_usable
from tests.support.sounds import corpus, voice, wav, write_folder

PLAY_TO_THE_END = """audio => new Promise((resolve, reject) => {
  audio.onended = () => resolve(audio.duration);
  audio.play().catch(reject);
})"""


@pytest.mark.parametrize(("viewport", "lines"), [(DESKTOP, 1), (PHONE, 2)], ids=["desktop", "phone"])
def test_the_page_fits_and_plays_from_a_file(open_page, tmp_path, viewport, lines):
    tone = voice(seconds=0.25)
    odd = {"odd/utt0.aiff": wav(tone, 2_000, "AIFF"), "odd/utt1.wav": wav(tone, 200_000, subtype="DOUBLE")}
    texts = {"utterances.csv": f"utterance,text\nutt0,{'long' * 99}\nutt1,مرحبا\n".encode()}
    audio = write_folder(tmp_path / "audio", corpus(utterances=2) | odd | texts)
    page = open_page(viewport)
    page.goto(write_samples([str(audio)], tmp_path / "site").as_uri())
    assert_usable(page)
    assert page.locator("audio").evaluate_all("all => all.map(audio => audio.readyState)") == [0] * 8
    first_row = [player.bounding_box() for player in page.locator("audio").all()[:4]]
    assert len({box["y"] for box in first_row}) == lines
    page.get_by_role("heading").click()  # a browser plays nothing before a gesture
    played = [page.get_by_label(f"odd: utt{n}").evaluate(PLAY_TO_THE_END) for n in range(2)]
    assert played == pytest.approx([2, 0.02], abs=0.001)
