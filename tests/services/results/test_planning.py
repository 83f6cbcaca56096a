"""An experiment's plan is for the test that its listeners get."""

from statistics import fmean

import pytest
import sqlalchemy as sa

from earmark.methods import all_methods
from earmark.report.power.plan_text import plan_sentences
from earmark.services.core.queries import load_setup
from earmark.services.experiments.creation import Overrides, create_from_disk
from earmark.services.listening.joining import join
from earmark.services.results.planning import listeners_needed, plan_experiment
from earmark.storage.schema import trials
from tests.support.api import AUTH, Experiment
from tests.support.sounds import corpus, write_folder

CLIP = next(iter(corpus().values()))
SAID = [f"u{at}" for at in range(8)]
# Of reference, alpha and beta. At 16 kHz MUSHRA adds one anchor.
RATED = {"mushra": 4, "intonation": 2, "cmos": 2, "preference": 2, "abx": 2}


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def create(context, tmp_path):
    def run(method, without=(), **settings):
        files = {f"{system}/{said}.wav": CLIP for system in ("reference", "alpha", "beta") for said in SAID}
        folder = write_folder(
            tmp_path / "clips", {name: files[name] for name in files if name not in without}
        )
        values = {"method": method, "texts": dict.fromkeys(SAID, "Hello there"), **settings}
        return create_from_disk(context, [folder], Overrides(values)).experiment

    return run


@pytest.mark.parametrize("method", all_methods())
def test_before_any_rating_it_has_the_real_systems_sentences_and_trials(context, create, method):
    experiment = create(method, max_trials=14)
    made = plan_experiment(
        context, experiment.id, 0.3 * (experiment.method.scale[1] - experiment.method.scale[0])
    )
    join(context, experiment.code)
    with context.db.read() as connection:
        dealt = connection.scalar(sa.select(sa.func.count()).where(trials.c.kind == "scored"))
    assert (made.systems, made.size.sentences, made.size.trials) == (RATED.get(method, 3), 8, dealt)


def test_too_few_sentences_are_named_with_what_would_do(context, create):
    made = plan_experiment(context, create("mos").id, 0.3)
    assert (made.size, made.shortfall.remedy.sentences > 8) == (None, True)
    first, second, *_ = plan_sentences(made)
    assert (first[:38], second[:19]) == ("This experiment has too few sentences.", "It can be done with")


def test_a_system_with_gaps_sets_the_plan(context, create):
    made = plan_experiment(context, create("mos", without={f"beta/{said}.wav" for said in SAID[3:]}).id, 1)
    assert (made.size, made.notes) == (
        None,
        ["The plan allows for beta, which has only 3 of the 8 sentences."],
    )


def test_a_listeners_time_has_the_real_clips_the_checks_and_the_other_tests(context, client):
    experiment = Experiment.opened(client, "cmos", corpus(("a", "b"), 8), gold_trials=1, headphone_check=True)
    with context.db.read() as connection:
        clip = fmean(one.seconds for one in load_setup(connection, experiment.id).stimuli)
    # Consent, instructions, six tone trials, and 8 scored, 2 practice and 1 gold trials of two clips.
    alone = 60 + 60 + 6 * (4 + 5) + 11 * (2 * clip + 5)
    made = experiment.call("GET", "/plan", params={"minutes": 100, "pay": 6, "difference": ""}).json()
    assert (made["limit"], made["listeners"]) == ("minutes", 6000 // alone)
    assert made["cost"] == pytest.approx(made["listeners"] * alone / 600)
    experiment.add_part("mos")
    size = plan_experiment(context, experiment.id, None, minutes=100).size
    assert 60 * size.minutes / size.listeners == pytest.approx(alone + 60 + 18 * (clip + 5))


def test_the_time_is_measured_once_three_listeners_have_finished(context, client):
    experiment, sources = Experiment.opened(client, practice_trials=0), []
    for _ in range(3):
        experiment.join().answer(lambda trial: trial["id"] % 5 + 1)
        with context.db.write() as connection:
            connection.execute(trials.update().values(seconds=20))
        sources.append((timing := plan_experiment(context, experiment.id, 1).timing).source)
    assert (sources, timing.trial_seconds) == (["clips", "clips", "measured"], 20)


def test_a_budget_gives_the_listeners_needed_and_what_they_can_tell(context, client):
    settings = {"budget": 100, "stop_early": True, "goal": "best", "max_trials": 9}
    experiment = Experiment.opened(client, "cmos", corpus(("a", "b", "c"), 8), **settings)
    assert listeners_needed(context, experiment.id).more == 12
    made = plan_experiment(context, experiment.id, None)
    assert (made.limit, made.size.listeners, len(made.spent)) == ("budget", 12, 3)
    page = client.get(f"/experiments/{experiment.id}/plan?difference=1&minutes=&pay=", headers=AUTH).text
    assert f"is {made.size.detectable:.2f} points" in page
    assert "no worse for the goal “best”" in page
    experiment.join().answer()
    assert listeners_needed(context, experiment.id).more == 11
    experiment.call("PATCH", json={"target_listeners": 5})
    assert listeners_needed(context, experiment.id).more == 4
