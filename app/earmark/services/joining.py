"""A new listener: draws their trials from the pool."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import sqlalchemy as sa

from earmark.errors import Closed, Conflict
from earmark.methods.assignment import Tally, assign, choose_practice
from earmark.methods.trials import Answer, Clip, Grid, Item
from earmark.services import pool
from earmark.services.context import Context
from earmark.services.records import Experiment, load_by_code, load_grid
from earmark.services.scoring import known_scores
from earmark.storage.schema import listeners, now, stimuli, trials


@dataclass(frozen=True)
class Planned:
    kind: str  # volume, example, practice, scored
    position: int
    page: int | None
    item: Item
    side: int
    clips: Sequence[Clip]
    rating: Answer | None = None  # an example's score


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def require_open(experiment: Experiment) -> None:
    if experiment.state == "closed":
        raise Closed("this listening test is closed")
    if experiment.state != "open":
        raise Conflict("this listening test is not open yet")


def find_test(context: Context, code: str) -> Experiment:
    with context.db.read() as connection:
        experiment = load_by_code(connection, code)
    require_open(experiment)
    return experiment


def join(context: Context, code: str, *, simulated_by: Random | None = None) -> str:
    """The new listener's token."""
    token = secrets.token_hex(16)
    with context.db.write() as connection:
        experiment = load_by_code(connection, code, lock=True)
        require_open(experiment)
        if simulated_by and not experiment.demo:
            raise Conflict("simulated listeners take part in demos only")
        pool.release_dropouts(connection, experiment)
        tallies = pool.load_pool(connection, experiment.id)
        grid = load_grid(connection, experiment)
        plan = plan_test(connection, experiment, grid, list(tallies.values()), simulated_by or Random())
        last = sa.select(sa.func.max(listeners.c.number)).where(listeners.c.experiment_id == experiment.id)
        insert = listeners.insert().values(
            experiment_id=experiment.id,
            number=(connection.execute(last).scalar() or 0) + 1,
            token_hash=hash_token(token),
            state="active",
            remaining=sum(step.page is not None for step in plan),
            reached=0,
            parameters={},
            receipt=secrets.token_hex(4).upper(),
            simulated=simulated_by is not None,
            started_at=now(),
            seen_at=now(),
        )
        listener_id = connection.execute(insert.returning(listeners.c.id)).scalar_one()
        item_ids = {tally.item: item_id for item_id, tally in tallies.items()}
        rows = [
            {
                "listener_id": listener_id,
                "kind": step.kind,
                "position": step.position,
                "part": 0,
                "audio_seconds": 0,
                "page": step.page,
                "item_id": item_ids[step.item] if step.kind == "scored" else None,
                "utterance": step.item.utterance,
                "side": step.side,
                "clips": [[clip.label, clip.system] for clip in step.clips],
                "rating": step.rating,
            }
            for step in plan
        ]
        connection.execute(trials.insert(), rows)
        pool.count_in(
            connection, [(item_ids[step.item], step.side) for step in plan if step.kind == "scored"]
        )
    return token


def plan_test(
    connection: sa.Connection, experiment: Experiment, grid: Grid, tallies: Sequence[Tally], rng: Random
) -> list[Planned]:
    """Everything that one listener will hear, in order."""
    method, design = experiment.method, experiment.design
    scored = assign(tallies, budget=design.max_trials, rng=rng)
    practice = choose_practice(
        [tally.item for tally in tallies], [item for item, _ in scored], count=design.practice_trials, rng=rng
    )
    volume = _volume_item(connection, experiment)
    plan = [Planned("volume", 1, None, volume, 1, [Clip("Play", volume.systems[0])])]
    for position, example in enumerate(
        method.examples(grid, design, lambda: known_scores(connection, experiment)), 1
    ):
        clips = method.clips(example.item, 1, grid, design, rng)
        plan.append(Planned("example", position, None, example.item, 1, clips, example.score))
    for kind, drawn in (("practice", [(item, rng.choice((1, -1))) for item in practice]), ("scored", scored)):
        first_page = (plan[-1].page or 0) + 1
        for at, (item, side) in enumerate(drawn):
            clips = method.clips(item, side, grid, design, rng)
            plan.append(Planned(kind, at + 1, first_page + at // method.page_size, item, side, clips))
    return plan


def _volume_item(connection: sa.Connection, experiment: Experiment) -> Item:
    """An audible clip of about four seconds, the same for everyone."""
    c = stimuli.c
    order = (
        c.loudness.is_(None),
        c.system != (experiment.reference or ""),
        sa.func.abs(c.seconds - 4),
        c.audio,
    )
    query = sa.select(c.system, c.utterance).where(c.experiment_id == experiment.id).order_by(*order).limit(1)
    system, utterance = connection.execute(query).one()
    return Item((system,), utterance)
