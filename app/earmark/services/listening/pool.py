"""The pool of items that listeners draw from, and its running totals."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.methods.running.attention import without_check_clips
from earmark.methods.running.trials import Grid, Item
from earmark.services.core.records import Experiment
from earmark.services.listening.queries import pool as queries
from earmark.storage.database import take_turn
from earmark.storage.schema import listeners, now

# Which of a listener's trials count in the totals, by the listener's state. In any other state, none do.
_COUNTED = {"active": queries.ALL, "finished": queries.ALL, "away": queries.ANSWERED}


@contextmanager
def naming_part(test: Experiment) -> Iterator[None]:
    """Says which part it is that cannot be taken."""
    try:
        yield
    except Conflict as error:
        if test.study_id:
            raise Conflict(f"the part {test.name!r}: {error}") from error
        raise


def possible_items(experiment: Experiment, grid: Grid) -> list[Item]:
    """Those that a new listener could get. Raises with the reason if these stimuli make no test."""
    if experiment.additions and experiment.method.compares_means:
        return _items_of_round(experiment, grid)
    return _all_items(experiment, grid)


def _items_of_round(experiment: Experiment, grid: Grid) -> list[Item]:
    """Of the added systems, the anchors, and what the method always rates beside them."""
    method, addition = experiment.method, experiment.additions[-1]
    chosen = {*addition.systems, *addition.anchors, *method.made_systems}
    examples = experiment.examples or ()
    # The method checks that the clips of examples and checks exist, whichever system they are from.
    played = grid.in_checks | {(clip.system, one.utterance) for one in examples for clip in one.clips}
    needed = [(system, name) for system, name in played if name in grid.utterances.get(system, ())]
    some = {system: frozenset(name for owner, name in needed if owner == system) for system, _ in needed}
    whole = {system: own for system, own in grid.utterances.items() if system in {*chosen, grid.reference}}
    found = _all_items(experiment, replace(grid, utterances=some | whole))
    if grid.reference and _compares(experiment, grid, found[0]):
        chosen.add(grid.reference)
    return [item for item in found if item.systems[0] in chosen]


def _all_items(experiment: Experiment, grid: Grid) -> list[Item]:
    if not grid.systems:
        raise Conflict("the experiment has no audio yet; upload some first")
    if grid.reference is not None and grid.reference not in grid.systems:
        raise Conflict(
            f"the reference {grid.reference!r} is not among the systems: {', '.join(grid.systems)}"
        )
    method, design = experiment.method, experiment.design
    found = without_check_clips(method.items(grid, design), method, design, grid)
    if all(item.control for item in found):
        raise Conflict("there is nothing to rate: this test needs two systems with files of the same name")
    rated = {system for item in found if not item.control for system in item.systems}
    if rated.isdisjoint(grid.others) and _compares(experiment, grid, found[0]):
        raise Conflict(
            f"there is nothing to compare with the reference {grid.reference!r}: "
            "add another system, with files of the same names"
        )
    return found


def _compares(experiment: Experiment, grid: Grid, item: Item) -> bool:
    """Whether a trial sets clips against each other. Otherwise one system alone makes a test."""
    method = experiment.method
    return method.layout == "switched" or len(method.clips(item, 1, grid, experiment.design, Random(0))) > 1


def move(connection: sa.Connection, listener_id: int, state: str, to_state: str) -> None:
    """Gives a listener another state, and updates the totals to match."""
    if state == to_state:
        return
    experiment_id = queries.set_state(connection, listener_id, to_state)
    before, after = _COUNTED.get(state), _COUNTED.get(to_state)
    if before is not after:
        # A batch of answers may change several pools. Two batches could take their turns in opposite orders.
        take_turn(connection, "pools")
        queries.take_pool_turn(connection, experiment_id)
        for counted, sign in ((before, -1), (after, 1)):
            if counted is not None:
                queries.count_in(connection, experiment_id, [listener_id], counted, sign=sign)


def idle(experiment: Experiment) -> sa.ColumnElement[bool]:
    return listeners.c.seen_at < _idle_since(experiment)


def release_dropouts(connection: sa.Connection, experiment: Experiment) -> None:
    """Idle listeners' unanswered trials return to the pool. They can still come back and answer them."""
    if ids := queries.mark_away(connection, experiment.id, _idle_since(experiment)):
        queries.count_in(connection, experiment.id, ids, queries.UNANSWERED, sign=-1)


def _idle_since(experiment: Experiment) -> datetime:
    return now() - timedelta(minutes=experiment.design.dropout_minutes)
