"""What listeners fetch: pages and audio. Calls that arrive together share their queries."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from earmark.errors import EarmarkError, NotFound, or_refusal
from earmark.methods.running.trials import Expected
from earmark.services.core.context import Context
from earmark.services.core.records import unpack_clips
from earmark.services.listening.clips import Playable, playable
from earmark.services.listening.crowd import Arrival, ending
from earmark.services.listening.joining import hash_token
from earmark.services.listening.live import UNKNOWN_LISTENER, live_rules, live_test, require_open
from earmark.services.listening.pages import Content, Page, PendingPage, Slot, page_to_show
from earmark.services.listening.queries import trials as queries

_MOST_KEPT = 300_000  # slots: 5,000 listeners of a usual test, in some 50 MB

# A listener's slots never change. SQLite may give a deleted listener's id to another, but not their receipt.
_slots: dict[tuple[str, str], list[Slot]] = {}


class PageWanted(NamedTuple):
    token: str
    audio_url: Callable[[int, int], str]  # from a trial's id and a button's index
    left: int | None = None  # the last page from which they went on


class ClipWanted(NamedTuple):
    token: str
    trial_id: int
    button: int


def current_pages(context: Context, wanted: Sequence[PageWanted]) -> list[Page | EarmarkError | None]:
    """For each, the first page with an unanswered trial, or their ending. None: seal their run first."""
    hashes = [hash_token(call.token) for call in wanted]
    with context.db.read() as connection:
        rows = queries.progress(connection, hashes)
        found, slots = {row.token_hash: row for row in rows}, _slots_of(connection, rows)
        pages = [
            or_refusal(_page, connection, found.get(key), slots, call)
            for key, call in zip(hashes, wanted, strict=True)
        ]
        ids = [id for page in pages if isinstance(page, PendingPage) for id in page.needs]
        contents = {
            id: Content(utterance, unpack_clips(clips), expected and Expected(*expected), *answer)
            for id, utterance, clips, expected, *answer in queries.contents(connection, ids)
        }
    return [page.filled(contents) if isinstance(page, PendingPage) else page for page in pages]


def find_clips(context: Context, wanted: Sequence[ClipWanted]) -> list[Playable | EarmarkError]:
    with context.db.read() as connection:
        found = queries.clips(connection, [call.trial_id for call in wanted])
        return [or_refusal(_clip, context, connection, found.get(call.trial_id), call) for call in wanted]


def _page(
    connection: sa.Connection,
    listener: sa.Row[Any] | None,
    slots: Mapping[int, list[Slot]],
    wanted: PageWanted,
) -> Page | PendingPage | None:
    if listener is None:
        raise NotFound(UNKNOWN_LISTENER)
    test = live_rules(connection, listener.experiment_id, listener.revision)
    number = page_to_show(listener, wanted.left, is_open=test.experiment.state == "open")
    if listener.state == "screened" or number is None:
        if not listener.sealed:
            return None
        arrived, early = Arrival(listener.participant, listener.parameters), listener.page is not None
        return Page(
            True, [], ending=ending(test.experiment.design, arrived, listener.receipt, screened_out=early)
        )
    require_open(test.experiment)
    begun = listener.reached >= number
    return PendingPage(test, slots[listener.id], number, wanted.audio_url, begun=begun)


def _slots_of(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> dict[int, list[Slot]]:
    keys = {row.id: (row.token_hash, row.receipt) for row in rows}
    known = {id: slots for id, key in keys.items() if (slots := _slots.get(key))}
    if missing := keys.keys() - known.keys():
        for id, loaded in queries.slots(connection, missing).items():
            if len(_slots) * len(loaded) > _MOST_KEPT:
                _slots.clear()
            known[id] = _slots[keys[id]] = [*map(Slot._make, loaded)]
    return known


def _clip(
    context: Context, connection: sa.Connection, trial: sa.Row[Any] | None, wanted: ClipWanted
) -> Playable:
    if (
        trial is None
        or trial.token_hash != hash_token(wanted.token)
        or not 0 <= wanted.button < len(trial.clips)
    ):
        raise NotFound(f"this listener has no trial {wanted.trial_id} with a clip {wanted.button}")
    test = live_test(connection, trial.experiment_id, trial.revision)
    require_open(test.experiment)
    return playable(context, test, unpack_clips(trial.clips)[wanted.button], trial.utterance).preloaded()
