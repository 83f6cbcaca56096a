"""Simulated listeners. They join and answer through the same calls as real ones."""

from collections.abc import Mapping
from random import Random

import sqlalchemy as sa

from earmark.methods.trials import Clip, Trial
from earmark.services.context import Context
from earmark.services.joining import hash_token, join
from earmark.services.listening import save_rating
from earmark.services.pool import item_of
from earmark.services.records import Experiment
from earmark.storage.schema import items, listeners, trials


def simulate_listener(
    context: Context,
    experiment: Experiment,
    closeness: Mapping[str, float],
    rng: Random,
    *,
    careless: bool = False,
) -> None:
    """`closeness` is each system's true place from 0 to 1. A careless listener answers at random."""
    token = join(context, experiment.code, simulated_by=rng)
    query = (
        sa.select(trials, items.c.systems, items.c.control)
        .select_from(trials.join(listeners).outerjoin(items, items.c.id == trials.c.item_id))
        .where(listeners.c.token_hash == hash_token(token), trials.c.page.is_not(None))
        .order_by(trials.c.page, trials.c.position)
    )
    with context.db.read() as connection:
        rows = connection.execute(query).all()
    method, design, leniency = experiment.method, experiment.design, rng.gauss(0, 0.07)
    for row in rows:

        def impression(system: str, utterance: str = row.utterance) -> float:
            luck = Random(f"{system}/{utterance}").gauss(0, 0.06)  # how this sentence came out, for everyone
            return closeness[system] + luck + leniency + rng.gauss(0, 0.12)

        if careless or row.kind == "practice":
            answer = rng.choice(method.choices(design)).value
        else:
            trial = Trial(item_of(row), row.side, [Clip(*clip) for clip in row.clips])
            answer = method.simulate(trial, design, impression, rng)
        save_rating(context, token, row.id, answer)
