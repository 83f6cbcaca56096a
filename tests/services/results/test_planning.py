"""An experiment's plan is for the test that its listeners get."""

import pytest
import sqlalchemy as sa

from earmark.methods import all_methods
from earmark.report.power.plan_text import plan_sentences
from earmark.services.experiments.creation import Overrides, create_from_disk
from earmark.services.listening.joining import join
from earmark.services.results.planning import plan_experiment
from earmark.storage.schema import trials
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
