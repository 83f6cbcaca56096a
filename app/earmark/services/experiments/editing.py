"""The one way in which an experiment's settings, audio and utterances change.

An edit is a function from one Setup to another. All that follows from it (levels, pool, rows) is worked out
without a lock. The transaction only writes, and if the experiment has changed meanwhile, the edit runs again.
A part is changed by an edit of its study. Once there are ratings, the trials change only by a new round.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.formats.names import default_reference
from earmark.methods.running import quality
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.queries import find_by_id, load_setup, load_whole, set_experiment
from earmark.services.core.records import Key, Prompt, Setup
from earmark.services.experiments import queries, rounds
from earmark.services.experiments.studies import aligned, require_compatible
from earmark.services.listening import examples, screening
from earmark.services.listening.pool import naming_part, possible_items
from earmark.services.listening.queries.listeners import make_reviews_due
from earmark.services.listening.queries.pool import has_pool, item_of, item_rows
from earmark.services.playback.levels import with_new_levels
from earmark.storage.files.audio_store import Staging
from earmark.storage.files.file_uses import delete_unused_scores, lock_files


def edit(
    context: Context,
    experiment_id: str,
    change: Callable[[Setup], Setup],
    staging: Staging | None = None,
    anchors: Sequence[str] = (),
) -> tuple[Setup, Setup]:
    """All or nothing. Returns the setup before and after.

    `staging` holds any new audio. `anchors` are for a round that the change begins or alters.
    """
    while True:
        with context.db.read() as connection:
            before = load_to_edit(connection, experiment_id)
            after, fixed = aligned(change(before)), rounds.fixed_rounds(connection, before.experiment)
            require_compatible(after.experiment)
            if fixed:
                _require_same_looks(before, after)
            restarts = []
            if restarted := _with_new_trials(connection, before, after, fixed, anchors):
                after = restarted
                restarts = [_Restart(connection, test, fixed) for test in after.tests]
            elif has_pool(connection, experiment_id):
                _require_still_possible(before, after)
        rows = queries.RowChanges(before, after)
        unused = (_audio(before) | (staging.added if staging else set())) - _audio(after)
        drops_inputs = not _score_inputs(before) <= _score_inputs(after)
        with context.db.write() as connection:
            if not lock_if_unchanged(connection, before):
                continue
            if rounds.fixed_rounds(connection, before.experiment) != fixed:  # an answer raises no revision
                continue
            queries.store_tests(connection, before.experiment, after.experiment)
            rows.store(connection)
            for restart in restarts:
                restart.store(connection)
            if fixed or not restarts:
                _mark_for_review(connection, before, after)
            if unused:
                erasure.begin(connection, files=unused)  # this deletes unused scores too
            elif drops_inputs:
                delete_unused_scores(connection)
            if staging:
                lock_files(connection)
                staging.keep()
        screening.review_due(context, [test.id for test in after.experiment.tests])
        if unused:
            erasure.finish(context)
        return before, after


def load_to_edit(connection: sa.Connection, experiment_id: str) -> Setup:
    load_whole(connection, experiment_id, "change the audio and the utterances")
    return load_setup(connection, experiment_id)


def _with_new_trials(
    connection: sa.Connection, before: Setup, after: Setup, fixed: int, anchors: Sequence[str]
) -> Setup | None:
    """`after` with its rounds and levels. None if the trials stay as they are."""
    changes = _changes_to_trials(before, after)
    if not fixed:
        return aligned(with_new_levels(with_reference(rounds.with_additions(after, ())))) if changes else None
    if not (changes or anchors):
        return None
    _require_old_trials(before, after, rounds.old_systems(before, fixed))
    addition = rounds.next_addition(connection, before, fixed, after.grid.systems, anchors)
    after = aligned(rounds.grown(after, fixed, addition))
    if after.experiment.additions == before.experiment.additions and not (addition and changes):
        return None
    if addition:
        rounds.require_comparable(after)
    return after


def _require_old_trials(before: Setup, after: Setup, systems: Sequence[str]) -> None:
    old, new = before.only(systems), after.only(systems)
    rounds.require_unchanged({key for key, _ in _stimuli(old).items() ^ _stimuli(new).items()})
    if changes := _changes_to_trials(old, new):
        raise Conflict(
            f"this experiment has ratings, so its {changes} cannot change; copy it and change the copy"
        )


def _require_same_looks(before: Setup, after: Setup) -> None:
    for old, new in zip(before.experiment.tests, after.experiment.tests, strict=False):
        if old.id == new.id and old.design.stop_early and old.design.budget != new.design.budget:
            raise Conflict(
                "this experiment has ratings and stop_early, so its budget cannot change: the looks were "
                "planned from it"
            )


class _Restart:
    """When a round's trials change, those who have joined it must start again, and it needs a new pool.

    Before the first rating, a test that is not open gets its pool and its examples when it opens.
    """

    def __init__(self, connection: sa.Connection, setup: Setup, fixed: int) -> None:
        experiment = setup.experiment
        self._id, self._round = experiment.id, fixed + 1
        needs_pool = experiment.round > fixed if fixed else experiment.state == "open"
        self._pool = pool_changes(connection, setup) if needs_pool else None
        self._examples = examples.choose_packed(setup) if needs_pool and not fixed else None

    def store(self, connection: sa.Connection) -> None:
        queries.delete_listeners(connection, self._id, self._round)
        if self._round == 1:
            set_experiment(connection, self._id, examples=self._examples)
        queries.delete_items(connection, self._id, self._round + 1 if self._pool else self._round)
        while self._pool and not self._pool.done:
            self._pool.store_some(connection)


def pool_changes(connection: sa.Connection, setup: Setup) -> queries.PoolChanges:
    """For the latest round. Raises with the reason if the setup makes no test."""
    with naming_part(test := setup.experiment):
        wanted = possible_items(test, setup.grid)
    if test.additions and not test.method.compares_means:  # the old pairs stay in the pool
        wanted = [item for item in wanted if {*item.systems} & {*test.additions[-1].systems}]
    stored = {row.id: item_of(row) for row in item_rows(connection, test.id) if row.round == test.round}
    return queries.PoolChanges(test, stored, wanted)


def lock_if_unchanged(connection: sa.Connection, setup: Setup) -> bool:
    """Locks the experiment, and returns whether it is still as it was read."""
    return find_by_id(connection, setup.experiment.id, lock=True)[1] == setup.experiment.revision


def with_reference(setup: Setup) -> Setup:
    """The one in the settings, or else the system called `reference`."""
    systems = {clip.system for clip in setup.stimuli}
    reference = setup.experiment.design.reference or default_reference(systems)
    return replace(setup, experiment=replace(setup.experiment, reference=reference))


def _changes_to_trials(before: Setup, after: Setup) -> str:
    """Names the changes that listeners would see or hear. Empty if there are none."""
    if [part.id for part in before.experiment.parts] != [part.id for part in after.experiment.parts]:
        return "parts"
    inputs = zip(map(_trial_inputs, before.tests), map(_trial_inputs, after.tests), strict=True)
    return ", ".join(sorted({name for old, new in inputs for name in new if new[name] != old[name]}))


def _trial_inputs(setup: Setup) -> dict[str, object]:
    experiment, design = setup.experiment, setup.experiment.design
    speakers_matter = experiment.method.uses_speakers(design)
    return design.model_dump(exclude=design.late_settings() | {"show_texts"}) | {
        "stimuli": _stimuli(setup),
        "prompts": {clip.key: clip.audio for clip in setup.played_prompts},
        "texts": setup.grid.texts if experiment.shows_texts else {},
        "speakers": setup.grid.speakers if speakers_matter else {},
    }


def _stimuli(setup: Setup) -> dict[Key, str]:
    return {clip.key: clip.audio for clip in setup.stimuli}


def _require_still_possible(before: Setup, after: Setup) -> None:
    for old, new in zip(before.tests, after.tests, strict=True):
        if (old.experiment.design, old.grid.texts) != (new.experiment.design, new.grid.texts):
            with naming_part(new.experiment):
                possible_items(new.experiment, new.grid)


def _mark_for_review(connection: sa.Connection, before: Setup, after: Setup) -> None:
    for old, new in zip(before.tests, after.tests, strict=True):
        if _correct_gold_answers(connection, old, new) or _changes_screening(old, new):
            make_reviews_due(connection, new.experiment.id)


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
