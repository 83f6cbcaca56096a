"""A small study of three tests."""

from tests.support.api import Experiment
from tests.support.sounds import corpus

SHORT = {"practice_trials": 0, "max_trials": 2}


def drafted(client, each=SHORT, utterances=2, **settings):
    """MOS, SMOS and CMOS, with audio. `each` are the settings of every test."""
    study = Experiment.draft(client, "mos", **each | settings)
    assert study.upload(corpus(utterances=utterances)).is_success
    return (
        study,
        study.add_part("similarity", scale="1-5", **each),
        study.add_part("cmos", anchor="reference", **each),
    )


def opened(client, each=SHORT, utterances=2, **settings):
    tests = drafted(client, each, utterances, **settings)
    assert (response := tests[0].call("POST", "/open")).is_success, response.text
    return tests


def walk(listener, choose=lambda trial: (trial["choices"] or ["words"])[0]):
    """The documented loop. Returns every page, the last one too."""
    pages = [listener.page()]
    while not pages[-1]["done"]:
        for trial in pages[-1]["trials"]:
            assert (saved := listener.rate(trial, choose(trial))).status_code == 200, saved.text
        pages.append(listener.page())
    return pages
