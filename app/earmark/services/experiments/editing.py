"""The one way in which an experiment's settings, audio and utterances change.

An edit is a function from one Setup to another. All that follows from it (levels, pool, rows) is worked out
without a lock. The transaction only writes, and if the experiment has changed meanwhile, the edit runs again.
"""

from collections.abc import Callable
from dataclasses import replace

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.formats.names import default_reference
from earmark.methods.running import quality
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.queries import find_by_id, has_ratings, load_setup, set_experiment
from earmark.services.core.records import Prompt, Setup
from earmark.services.experiments import queries
from earmark.services.listening import examples, screening
from earmark.services.listening.pool import possible_items
from earmark.services.listening.queries.listeners import make_reviews_due
from earmark.services.listening.queries.pool import has_pool, load_items
from earmark.services.playback.levels import with_new_levels
from earmark.storage.files.audio_store import Staging
from earmark.storage.files.file_uses import delete_unused_scores, lock_files


def edit(
    context: Context, experiment_id: str, change: Callable[[Setup], Setup], staging: Staging | None = None
) -> tuple[Setup, Setup]:
    """All or nothing. `staging` holds any new audio. Returns the setup before and after."""
    while True:
        with context.db.read() as connection:
            before = load_setup(connection, experiment_id)
            after, restart = change(before), None
            if changes := _changes_to_trials(before, after):
                require_no_ratings(connection, experiment_id, changes)
                after = with_new_levels(with_reference(after))
                restart = _Restart(connection, after, changes)
            elif has_pool(connection, experiment_id) and _changes_rules(before, after):
                possible_items(after.experiment, after.grid)  # raises if the test no longer works
        rows = queries.RowChanges(before, after)
        unused = (_audio(before) | (staging.added if staging else set())) - _audio(after)
        drops_inputs = not _score_inputs(before) <= _score_inputs(after)
        with context.db.write() as connection:
            if not lock_if_unchanged(connection, before):
                continue
            set_experiment(connection, experiment_id, **queries.experiment_cells(after.experiment))
            rows.store(connection)
            if restart:
                restart.store(connection)
            elif _correct_gold_answers(connection, before, after) or _changes_screening(before, after):
                make_reviews_due(connection, experiment_id)
            if unused:
                erasure.begin(connection, files=unused)  # this deletes unused scores too
            elif drops_inputs:
                delete_unused_scores(connection)
            if staging:
                lock_files(connection)
                staging.keep()
        screening.review_due(context, experiment_id)
        if unused:
            erasure.finish(context)
        return before, after


class _Restart:
    """When the trials change, those who have joined must start again, and an open test needs a new pool."""

    def __init__(self, connection: sa.Connection, setup: Setup, changes: str) -> None:
        self._id, self._changes = setup.experiment.id, changes
        is_open = setup.experiment.state == "open"
        self._pool = pool_changes(connection, setup) if is_open else None
        self._examples = examples.choose_packed(setup) if is_open else None

    def store(self, connection: sa.Connection) -> None:
        require_no_ratings(connection, self._id, self._changes)  # again: a rating does not raise the revision
        queries.delete_listeners(connection, self._id)
        set_experiment(connection, self._id, examples=self._examples)
        if self._pool is None:
            queries.delete_items(connection, self._id)
        while self._pool and not self._pool.done:
            self._pool.store_some(connection)


def pool_changes(connection: sa.Connection, setup: Setup) -> queries.PoolChanges:
    """Raises with the reason if the setup makes no test."""
    wanted = possible_items(setup.experiment, setup.grid)
    return queries.PoolChanges(setup.experiment.id, load_items(connection, setup.experiment.id), wanted)


def lock_if_unchanged(connection: sa.Connection, setup: Setup) -> bool:
    """Locks the experiment, and returns whether it is still as it was read."""
    return find_by_id(connection, setup.experiment.id, lock=True)[1] == setup.experiment.revision


def with_reference(setup: Setup) -> Setup:
    """The one in the settings, or else the system called `reference`."""
    systems = {clip.system for clip in setup.stimuli}
    reference = setup.experiment.design.reference or default_reference(systems)
    return replace(setup, experiment=replace(setup.experiment, reference=reference))


def require_no_ratings(connection: sa.Connection, experiment_id: str, what: str) -> None:
    if has_ratings(connection, experiment_id):
        raise Conflict(
            f"this experiment has ratings, so its {what} cannot change; copy it and change the copy"
        )


def _changes_to_trials(before: Setup, after: Setup) -> str:
    """Names the changes that listeners would see or hear. Empty if there are none."""
    old, new = _trial_inputs(before), _trial_inputs(after)
    return ", ".join(sorted(name for name in new if new[name] != old[name]))


def _trial_inputs(setup: Setup) -> dict[str, object]:
    experiment, design = setup.experiment, setup.experiment.design
    speakers_matter = experiment.method.uses_speakers(design)
    return design.model_dump(exclude=design.late_settings() | {"show_texts"}) | {
        "stimuli": {clip.key: clip.audio for clip in setup.stimuli},
        "prompts": {clip.key: clip.audio for clip in setup.played_prompts},
        "texts": setup.grid.texts if experiment.shows_texts else {},
        "speakers": setup.grid.speakers if speakers_matter else {},
    }


def _changes_rules(before: Setup, after: Setup) -> bool:
    return (before.experiment.design, before.grid.texts) != (after.experiment.design, after.grid.texts)


def _changes_screening(before: Setup, after: Setup) -> bool:
    old, new = before.experiment.design, after.experiment.design
    return any(getattr(old, name, None) != getattr(new, name, None) for name in quality.RULE_SETTINGS)


def _correct_gold_answers(connection: sa.Connection, before: Setup, after: Setup) -> bool:
    """Where the texts are the answers, gold trials follow their correction. Returns whether any did."""
    experiment = after.experiment
    if not experiment.method.hides_text or not experiment.design.gold_trials or experiment.design.gold_clips:
        return False
    corrected = dict(after.grid.texts.items() - before.grid.texts.items())
    return bool(corrected) and queries.correct_gold_answers(connection, experiment.id, corrected)


def _score_inputs(setup: Setup) -> set[tuple[bool, str] | str]:
    """The texts, and each file with its role: a removed stimulus may stay as a prompt."""
    files = ((isinstance(clip, Prompt), clip.audio) for clip in setup.clips.values())
    return {*files, *setup.grid.texts.values()}


def _audio(setup: Setup) -> set[str]:
    return {clip.audio for clip in setup.clips.values()}
