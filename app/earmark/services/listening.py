"""A listener's calls: the page, its audio, and saving an answer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from earmark.errors import BadInput, Conflict, NotFound
from earmark.methods.trials import Answer
from earmark.services import pool
from earmark.services.context import Context
from earmark.services.joining import hash_token, require_open
from earmark.services.pages import Button, Page, Step, TrialView, page_at
from earmark.services.playback import find_stimulus, playable_file
from earmark.services.records import Experiment
from earmark.storage.database import take_turn
from earmark.storage.schema import experiments, listeners, now, trials

_UNKNOWN_LISTENER = "this listener is unknown; open the test's link to start"
_LISTENER = (
    sa.select(experiments, listeners.c.id.label("listener_id"))
    .select_from(listeners.join(experiments))
    .where(listeners.c.token_hash == sa.bindparam("token_hash"))
)


def current_page(context: Context, token: str, audio_url: Callable[[int, int], str]) -> Page:
    """The first page with an unanswered trial. `audio_url` takes a trial's id and a button's index."""
    with context.db.read() as connection:
        experiment, listener_id = _identify(connection, token)
        query = sa.select(trials).where(trials.c.listener_id == listener_id).order_by(trials.c.position)
        rows = connection.execute(query).all()
    number = min((row.page for row in rows if row.page and row.rating is None), default=None)
    if number is not None:
        require_open(experiment)
    choices = [choice.value for choice in experiment.method.choices(experiment.design)]
    steps = []
    for row in rows:
        audio = [Button(label, audio_url(row.id, button)) for button, (label, _) in enumerate(row.clips)]
        steps.append(
            Step(row.kind, row.page, TrialView(row.id, audio, choices, row.rating, row.kind == "practice"))
        )
    return page_at(steps, number)


def audio_file(context: Context, token: str, trial_id: int, button: int) -> Path:
    with context.db.read() as connection:
        experiment, listener_id = _identify(connection, token)
        require_open(experiment)
        trial = _own_trial(connection, listener_id, trial_id)
        if not 0 <= button < len(trial.clips):
            raise NotFound(f"trial {trial_id} has no clip {button}")
        stimulus = find_stimulus(connection, experiment.id, trial.clips[button][1], trial.utterance)
    return playable_file(context, experiment, stimulus)


def save_rating(
    context: Context,
    token: str,
    trial_id: int,
    rating: Answer,
    *,
    seconds: float | None = None,
    plays: Sequence[int] | None = None,
) -> None:
    """Returns once the answer is on disk. Giving the same answer again changes nothing."""
    with context.db.write() as connection:
        experiment, listener = _lock_listener(connection, token)
        trial = _own_trial(connection, listener.id, trial_id)
        _check_answer(experiment, trial, rating, plays)
        rating = int(rating) if isinstance(rating, float) else rating  # JSON's 4.0 is 4
        if trial.rating == rating:
            return
        require_open(experiment)
        others = sa.select(trials.c.page, trials.c.answered_at).where(
            trials.c.listener_id == listener.id, trials.c.page.is_not(None), trials.c.id != trial.id
        )
        pages = connection.execute(others).all()
        if trial.rating is not None and any(page > trial.page and answered for page, answered in pages):
            raise Conflict("this answer can no longer be changed: a later page has been answered")
        if listener.state == "away":
            pool.count_in(connection, pool.unanswered(connection, [listener.id]))
        moment = now()
        if seconds is None:
            seconds = (trial.seconds or 0) + (moment - listener.seen_at).total_seconds()
        answer = {
            "rating": rating,
            "answered_at": moment,
            "seconds": round(seconds, 3),
            "plays": plays or trial.plays,
        }
        connection.execute(trials.update().where(trials.c.id == trial.id), answer)
        state = "finished" if all(answered for _, answered in pages) else "active"
        connection.execute(
            listeners.update().where(listeners.c.id == listener.id), {"state": state, "seen_at": moment}
        )


def _identify(connection: sa.Connection, token: str, *, hold: bool = False) -> tuple[Experiment, int]:
    """`hold` keeps the experiment as it is until the transaction ends. Other ratings need not wait."""
    query = _LISTENER.with_for_update(read=True, key_share=True, of=experiments) if hold else _LISTENER
    if (row := connection.execute(query, {"token_hash": hash_token(token)}).first()) is None:
        raise NotFound(_UNKNOWN_LISTENER)
    return Experiment.of(row), row.listener_id


def _lock_listener(connection: sa.Connection, token: str) -> tuple[Experiment, sa.Row[Any]]:
    experiment, listener_id = _identify(connection, token, hold=True)
    listener = connection.execute(
        sa.select(listeners).where(listeners.c.id == listener_id).with_for_update()
    ).first()
    if listener is None:
        raise NotFound(_UNKNOWN_LISTENER)
    if listener.state == "away":
        # Two who come back at once would otherwise update the pool's totals in different orders.
        take_turn(connection, f"pool {experiment.id}")
    return experiment, listener


def _own_trial(connection: sa.Connection, listener_id: int, trial_id: int) -> sa.Row[Any]:
    query = sa.select(trials).where(trials.c.id == trial_id, trials.c.listener_id == listener_id)
    if (trial := connection.execute(query).first()) is None:
        raise NotFound(f"this listener has no trial {trial_id}")
    return trial


def _check_answer(
    experiment: Experiment, trial: sa.Row[Any], rating: Answer, plays: Sequence[int] | None
) -> None:
    if trial.page is None:
        raise BadInput(f"trial {trial.id} is only to be heard, not rated")
    choices = [choice.value for choice in experiment.method.choices(experiment.design)]
    if isinstance(rating, bool) or rating not in choices:
        raise BadInput(
            f"the rating {rating!r:.40} is off the scale: it must be one of {', '.join(map(repr, choices))}"
        )
    if plays is not None and len(plays) != len(trial.clips):
        raise BadInput(f"plays needs one count for each of the trial's {len(trial.clips)} clips")
