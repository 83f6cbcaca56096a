"""The parts of the results tab that a side process makes."""

import pytest

from earmark.methods import all_methods
from earmark.report.results.build import WHOLE
from earmark.services.results.answer import answer
from earmark.services.results.planning import listeners_needed, plan_experiment
from tests.support.api import AUTH, Experiment
from tests.support.sounds import corpus


@pytest.fixture
def database_url():
    """Nothing here depends on the database."""


@pytest.mark.parametrize("method", all_methods())
def test_the_first_listener_gives_a_table_or_the_reason_for_none(context, client, method):
    texts = {"utt0": "one", "utt1": "two", "utt2": "three"}
    files = corpus(utterances=3)
    experiment = Experiment.opened(client, method, files, texts=texts, practice_trials=0)
    assert answer(context, experiment.id, WHOLE).table is None
    experiment.join().answer()
    made = answer(context, experiment.id, WHOLE)
    if made.table:
        assert made.table.rows and made.plot.startswith("<svg")
    else:  # these answers are all alike, which some methods screen out
        page = client.get(f"/experiments/{experiment.id}/results", headers=AUTH).text
        assert "Screening removed more than half of the listeners: 1 of 1" in page
    assert "listeners" in listeners_needed(context, experiment.id).reason


def test_without_a_target_the_plan_says_how_many_more_listeners(context, client):
    experiment = Experiment.opened(client, files=corpus(("a", "b"), 60))
    planned = plan_experiment(context, experiment.id, None).size.listeners
    experiment.join()
    assert listeners_needed(context, experiment.id).more == planned > 2
    experiment.call("PATCH", json={"target_listeners": 2})
    assert listeners_needed(context, experiment.id).more == 2
