"""What a listener fetches: the page and its audio."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import sqlalchemy as sa

from earmark.errors import EarmarkError, NotFound, or_refusal
from earmark.methods.trials import Expected
from earmark.services.context import Context
from earmark.services.crowd import Arrival, ending
from earmark.services.joining import hash_token
from earmark.services.live import UNKNOWN_LISTENER, live_test, require_open
from earmark.services.pages import Content, Page, Pages, Slot
from earmark.services.playback import Playable, playable
from earmark.services.records import unpack_clips
from earmark.storage.schema import experiments, listeners, trials

T = TypeVar("T")
Fetch = Callable[[sa.Connection], T]

# Built once: making a statement costs more than running it.
_OWN = listeners.c.token_hash == sa.bindparam("token_hash")
_LISTENER = (
    sa.select(*listeners.c["id", "experiment_id", "state", "remaining"], experiments.c.revision)
    .select_from(listeners.join(experiments))
    .where(_OWN)
)
_ARRIVAL = sa.select(*listeners.c["participant", "parameters", "receipt"]).where(_OWN)
_SLOTS = (
    sa.select(*trials.c["id", "kind", "page", "position", "part"], trials.c.answered_at.is_not(None))
    .where(trials.c.listener_id == sa.bindparam("listener_id"))
    .order_by(trials.c.id)
)
_CONTENTS = sa.select(*trials.c["id", "utterance", "clips", "expected", "rating", "comment"]).where(
    trials.c.id.in_(sa.bindparam("ids", expanding=True))
)
_CLIPS = (
    sa.select(trials.c.utterance, trials.c.clips, listeners.c.experiment_id, experiments.c.revision)
    .select_from(trials.join(listeners).join(experiments))
    .where(_OWN, trials.c.id == sa.bindparam("trial_id"))
)


def fetch_all(context: Context, fetches: Sequence[Fetch[T]]) -> list[T | EarmarkError]:
    """From one snapshot."""
    with context.db.read() as connection:
        return [or_refusal(fetch, connection) for fetch in fetches]


def current_page(connection: sa.Connection, token: str, audio_url: Callable[[int, int], str]) -> Page:
    """The first page with an unanswered trial. `audio_url` takes a trial's id and a button's index."""
    own = {"token_hash": hash_token(token)}
    if (listener := connection.execute(_LISTENER, own).first()) is None:
        raise NotFound(UNKNOWN_LISTENER)
    test = live_test(connection, listener.experiment_id, listener.revision)
    if listener.state == "screened" or not listener.remaining:
        participant, parameters, receipt = connection.execute(_ARRIVAL, own).one()
        arrived, early = Arrival(participant, parameters), listener.remaining > 0
        return Page(True, [], ending=ending(test.experiment.design, arrived, receipt, screened_out=early))
    require_open(test.experiment)

    def contents(ids: list[int]) -> dict[int, Content]:
        rows = connection.execute(_CONTENTS, {"ids": ids}).all()
        return {
            id: Content(utterance, unpack_clips(clips), expected and Expected(*expected), rating, comment)
            for id, utterance, clips, expected, rating, comment in rows
        }

    slots = [*map(Slot._make, connection.execute(_SLOTS, {"listener_id": listener.id}).all())]
    number = min(slot.page for slot in slots if slot.page and not slot.answered)
    return Pages(test, slots, contents, audio_url).at(number)


def find_audio(
    connection: sa.Connection, context: Context, token: str, trial_id: int, button: int
) -> Playable:
    trial = connection.execute(_CLIPS, {"token_hash": hash_token(token), "trial_id": trial_id}).first()
    if trial is None or not 0 <= button < len(trial.clips):
        raise NotFound(f"this listener has no trial {trial_id} with a clip {button}")
    test = live_test(connection, trial.experiment_id, trial.revision)
    require_open(test.experiment)
    return playable(context, test, unpack_clips(trial.clips)[button], trial.utterance)
