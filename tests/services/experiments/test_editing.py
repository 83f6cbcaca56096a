"""The pool of an experiment that is opened in steps, or changed while it is open."""

from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from earmark.services.experiments import lifecycle, queries
from earmark.storage.schema import items
from tests.support.api import Experiment
from tests.support.sounds import corpus

FILES = corpus()
ALL = sorted((path.partition("/")[0], path[-8:-4], 0) for path in FILES)


def pool(context):
    with context.db.read() as connection:
        return sorted(
            (row.systems[0], row.utterance, row.load) for row in connection.execute(sa.select(items))
        )


@pytest.mark.parametrize("meanwhile", ["crash", "open", "remove"])
def test_a_pool_stored_in_steps_ends_up_whole(client, context, monkeypatch, meanwhile):
    monkeypatch.setattr(queries, "_ITEMS_A_STEP", 2)
    experiment, step, seen = Experiment.draft(client), context.db.write_step, []
    experiment.upload(FILES)

    @contextmanager
    def interrupted():
        with step() as connection:
            yield connection
        if not seen:
            seen.append((len(pool(context)), experiment.status()["state"]))
            if meanwhile == "crash":
                raise KeyboardInterrupt
            if meanwhile == "open":
                monkeypatch.setattr(
                    lifecycle, "set_experiment", lambda *_, **__: None
                )  # it has not ended yet
                lifecycle.open_test(context, experiment.id)
                monkeypatch.undo()
            else:
                experiment.call("DELETE", "/stimuli", params={"system": "alpha"})

    monkeypatch.setattr(context.db, "write_step", interrupted)
    if meanwhile == "crash":
        with pytest.raises(KeyboardInterrupt):
            lifecycle.open_test(context, experiment.id)
    lifecycle.open_test(context, experiment.id)
    assert (seen, experiment.status()["state"]) == ([(2, "draft")], "open")
    assert pool(context) == (ALL[3:] if meanwhile == "remove" else ALL)


def test_a_change_to_an_open_test_returns_drawn_trials_to_the_pool(client, context):
    experiment = Experiment.opened(client, files=FILES)
    experiment.join()
    assert [load for *_, load in pool(context)] == [1] * 9
    experiment.call("DELETE", "/stimuli", params={"system": "alpha", "utterance": "utt0"})
    assert (pool(context), experiment.status()["listeners"]["total"]) == (ALL[1:], 0)


@pytest.mark.parametrize("state", ["open", "close"])
def test_a_restart_gives_nobody_an_erased_listeners_number(client, state):
    experiment = Experiment.opened(client, files=FILES)
    experiment.join().answer()
    assert experiment.call("DELETE", "/listeners", params={"name": "L001"}).is_success
    experiment.call("POST", f"/{state}")
    assert experiment.call("PATCH", json={"max_trials": 3}).is_success
    experiment.call("POST", "/open")
    experiment.join().answer()
    assert [row["listener"] for row in experiment.table("ratings")] == ["L002"] * 3
