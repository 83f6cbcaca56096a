"""Every method in Firefox and WebKit: what the sound card plays, and what is stored."""

import numpy as np
import pytest
from scipy import signal

from earmark.methods import all_methods
from tests.support import engines
from tests.support.api import Experiment, wait_for
from tests.support.browsing import CHOICES
from tests.support.processes import Server
from tests.support.sounds import wav

PITCHES = {"reference": 500, "alpha": 1000, "beta": 1500}
RATE, SECONDS = 22_050, 0.6
SWITCHED_SECONDS = 5  # only half is played, and a busy machine may lose the start of a new output
PEAK = 0.1


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with engines.desktop(tmp_path_factory.mktemp("desktop")) as environment:
        yield environment


@pytest.fixture(scope="module", params=[engines.firefox, engines.webkit])
def engine(request, desktop):
    with request.param(desktop) as browser:
        yield browser


def opened(server, method, **settings):
    """Each system is a tone of its own."""
    seconds = SWITCHED_SECONDS if method == "mushra" else SECONDS
    times = np.arange(round(RATE * seconds)) / RATE
    envelope = PEAK * signal.windows.tukey(len(times), 0.1)
    files = {
        f"{system}/{utterance}.wav": wav(envelope * np.sin(2 * np.pi * pitch * times), RATE)
        for system, pitch in PITCHES.items()
        for utterance in ("one", "two")
    }
    usual = {"practice_trials": 0, "match_loudness": False, "texts": {"one": "a fox", "two": "two foxes"}}
    usual["max_trials"] = {"intonation": 5, "mushra": 3}.get(method, 2)
    experiment = Experiment.opened(server.client, method, files, **usual | settings)
    return experiment, f"{server.url}/listen/{experiment.code}"


def systems_in(sound):
    """Those whose tone sounds for 40 ms, at its level within 1 dB. A busy machine may leave gaps in it."""
    pitches, _, spectra = signal.stft(sound, engines.RECORDING_RATE, nperseg=320)
    at_level = np.abs(2 * np.abs(spectra) / PEAK - 1) < 0.12
    return {system for system, pitch in PITCHES.items() if at_level[np.abs(pitches - pitch).argmin()].any()}


@pytest.mark.parametrize("method", all_methods())
def test_from_first_page_to_last(server, desktop, engine, tmp_path, method):
    experiment, link = opened(server, method)
    driver = engines.Driver(engine)
    driver.begin(link)
    with engines.recording(desktop, tmp_path / "sound") as played:
        given = driver.finish()
        rows = experiment.table("ratings")
        rated = {row.get(c) for row in rows for c in ("system", "system_a", "system_b")} & PITCHES.keys()
        assert rated
        wait_for(lambda: systems_in(played()) >= rated, 30)
    pressed = [str(CHOICES[method][at]) for at in given] if CHOICES[method] else given
    assert [row.get("transcript", row["rating"]) for row in rows] == pressed
    assert len(rows) >= 2 and {row["finished"] for row in rows} == {"1"}
    assert all(set(row["plays"].split()) == {"1"} and float(row["seconds"]) > 0 for row in rows)


def test_a_reload_keeps_the_listener_their_answer_and_their_comment(server, engine):
    experiment, link = opened(server, "mos", comments=True)
    driver = engines.Driver(engine)
    driver.begin(link)
    (first,) = driver.answer_page()
    driver.all("textarea")[0].send_keys("a click")
    engine.refresh()
    driver.wait("document.querySelector('#screen').dataset.showing")
    while driver.showing() != "page":
        driver.hear()
        driver.go_on()
    if driver.all(".choice[aria-pressed=true]"):
        driver.go_on()
    (second,) = driver.finish()
    stored = [(row["rating"], row["comment"]) for row in experiment.table("ratings")]
    assert stored == [(str(first + 1), "a click"), (str(second + 1), "")]
    assert experiment.status()["listeners"]["total"] == 1
