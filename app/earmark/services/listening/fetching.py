"""What listeners fetch: pages and audio. Calls that arrive together share their queries."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from earmark.errors import EarmarkError, NotFound, or_refusal
from earmark.methods.grouping import group_by
from earmark.methods.running.trials import Expected
from earmark.services.core.context import Context
from earmark.services.core.records import unpack_clips
from earmark.services.listening.clips import Playable, playable
from earmark.services.listening.crowd import Arrival, ending
from earmark.services.listening.joining import hash_token
from earmark.services.listening.live import UNKNOWN_LISTENER, LiveRules, live_rules, live_test, require_open
from earmark.services.listening.pages import Content, Page, PendingPage, Progress, Slot, page_to_show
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


class _Run(NamedTuple):
    """One person's way through an experiment."""

    rules: LiveRules
    listener: sa.Row[Any]
    in_parts: Sequence[sa.Row[Any]]

    @property
    def progress(self) -> Progress:
        own = self.listener
        page = min((row.page for row in (own, *self.in_parts) if row.page), default=None)
        # Only the headphone check ends a run early. Who is screened out of a whole test goes on to the next.
        screened = own.state == "screened" and bool(own.remaining or page is None)
        return Progress(page, own.reached, own.sealed, screened)


def current_pages(context: Context, wanted: Sequence[PageWanted]) -> list[Page | EarmarkError | None]:
    """For each, the first page with an unanswered trial, or their ending. None: seal their run first."""
    hashes = [hash_token(call.token) for call in wanted]
    with context.db.read() as connection:
        runs = _runs(connection, hashes)
        slots = _slots_of(connection, runs)
        pages = [
            or_refusal(_page, runs.get(key), slots.get(key), call)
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


def _runs(connection: sa.Connection, hashes: Sequence[str]) -> dict[str, _Run]:
    """By the token's hash."""
    rows = queries.progress(connection, hashes)
    rules = {row.token_hash: live_rules(connection, row.experiment_id, row.revision) for row in rows}
    in_studies = [key for key in rules if rules[key].parts]
    in_parts = group_by(queries.progress_in_parts(connection, in_studies), lambda row: row.token_hash)
    return {
        row.token_hash: _Run(rules[row.token_hash], row, in_parts.get(row.token_hash, ())) for row in rows
    }


def _page(run: _Run | None, slots: Sequence[Slot], wanted: PageWanted) -> Page | PendingPage | None:
    if run is None:
        raise NotFound(UNKNOWN_LISTENER)
    experiment, listener, progress = run.rules.experiment, run.listener, run.progress
    number = page_to_show(progress, wanted.left, is_open=experiment.state == "open")
    if progress.screened or number is None:
        if not progress.sealed:
            return None
        arrived, early = Arrival(listener.participant, listener.parameters), progress.page is not None
        return Page(True, [], ending=ending(experiment.design, arrived, listener.receipt, screened_out=early))
    require_open(experiment)
    return PendingPage(run.rules, slots, number, wanted.audio_url, begun=progress.reached >= number)


def _slots_of(connection: sa.Connection, runs: Mapping[str, _Run]) -> dict[str, list[Slot]]:
    known = {key: slots for key, run in runs.items() if (slots := _slots.get((key, run.listener.receipt)))}
    # For each run that is missing: its listeners' ids, with the index of the test that each is in.
    missing = {
        key: {run.listener.id: 0} | {row.id: row.position for row in run.in_parts}
        for key, run in runs.items()
        if key not in known
    }
    loaded = queries.slots(connection, [id for tests in missing.values() for id in tests]) if missing else {}
    for key, tests in missing.items():
        slots = sorted(Slot(*cells, test) for id, test in tests.items() for cells in loaded.get(id, ()))
        if len(_slots) * len(slots) > _MOST_KEPT:
            _slots.clear()
        known[key] = _slots[key, runs[key].listener.receipt] = slots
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
