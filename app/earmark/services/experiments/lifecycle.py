"""Creating, changing, opening, closing, copying and deleting experiments, and the parts of a study."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from earmark.errors import Conflict, NotFound
from earmark.formats.corpus.audio_map import AudioMap
from earmark.methods import find_method
from earmark.methods.base import Method
from earmark.services.core import erasure, hiding
from earmark.services.core.context import Context
from earmark.services.core.queries import (
    has_ratings,
    load_experiment,
    load_home,
    load_setup,
    load_whole,
    set_experiment,
    set_with_parts,
    store_gains,
)
from earmark.services.core.records import Experiment, Setup
from earmark.services.core.score_settings import ScoreSettings, require_allowed
from earmark.services.experiments import queries
from earmark.services.experiments.editing import edit, lock_if_unchanged, pool_changes, with_reference
from earmark.services.experiments.grid import require_ready
from earmark.services.experiments.settings import changed_scoring, with_part_settings, with_settings
from earmark.services.experiments.studies import aligned
from earmark.services.listening import examples
from earmark.services.listening.queries.steering import clear_endings
from earmark.services.listening.standing import Standing, budgeted
from earmark.services.playback.levels import with_new_levels
from earmark.services.scoring.inversion_models import ready_digest
from earmark.storage.files.file_uses import lock_files
from earmark.storage.schema import FIRST_USER, now


def create(
    context: Context,
    name: str,
    method: str,
    settings: Mapping[str, Any],
    *,
    owner_id: int = FIRST_USER,
    demo: bool = False,
    audio_map: AudioMap | None = None,
) -> Experiment:
    empty = Setup(replace(_new_draft(find_method(method), owner_id), demo=demo, audio_map=audio_map))
    setup = with_reference(with_settings(empty, {**settings, "name": name}))
    rows = queries.RowChanges(empty, setup)
    with context.db.write() as connection:
        queries.store_tests(connection, None, setup.experiment)
        rows.store(connection)
    return setup.experiment


def add_part(
    context: Context, study_id: str, method: str, settings: Mapping[str, Any], *, name: str | None = None
) -> Experiment:
    """A further test on the study's audio, after those that it has."""
    study = get_whole(context, study_id, "add a test")
    part = with_part_settings(
        study, _new_draft(find_method(method), study.owner_id), {**settings, "name": method}
    )
    part = with_part_settings(study, part, {"name": name or part.method.short_name(part.design)})
    _, after = edit(context, study_id, lambda setup: _with_parts(setup, [*setup.experiment.parts, part]))
    return after.experiment.parts[-1]


def _with_parts(setup: Setup, parts: Iterable[Experiment]) -> Setup:
    return replace(setup, experiment=replace(setup.experiment, parts=tuple(parts)))


def _change_part(context: Context, study_id: str, part_id: str, changes: Mapping[str, Any] | None) -> None:
    """None removes it."""

    def change(setup: Setup) -> Setup:
        parts = {part.id: part for part in setup.experiment.parts}
        if part_id not in parts:
            raise NotFound("this part has just been removed")
        if changes is None:
            del parts[part_id]
        else:
            parts[part_id] = with_part_settings(setup.experiment, parts[part_id], changes)
        return _with_parts(setup, parts.values())

    edit(context, study_id, change)


def get(context: Context, experiment_id: str) -> Experiment:
    with context.db.read() as connection:
        return load_experiment(connection, experiment_id)


def get_home(context: Context, experiment_id: str) -> Experiment:
    """The experiment; for a part, its study."""
    with context.db.read() as connection:
        return load_home(connection, experiment_id)


def get_whole(context: Context, experiment_id: str, action: str) -> Experiment:
    """Refuses a part."""
    with context.db.read() as connection:
        return load_whole(connection, experiment_id, action)


def get_setup(context: Context, experiment_id: str) -> Setup:
    with context.db.read() as connection:
        return load_setup(connection, experiment_id)


def list_all(context: Context, user_id: int = FIRST_USER) -> list[Experiment]:
    """The user's experiments, and those shared with them."""
    with context.db.read() as connection:
        return queries.visible_experiments(connection, user_id)


def update(context: Context, experiment_id: str, changes: Mapping[str, Any]) -> None:
    """Changes the name or settings. A setting of None goes back to its default."""
    if study_id := get(context, experiment_id).study_id:
        _change_part(context, study_id, experiment_id, changes)
    else:
        edit(context, experiment_id, lambda setup: with_settings(setup, changes))


def update_scoring(context: Context, experiment_id: str, changes: Mapping[str, Any]) -> ScoreSettings:
    """A setting of None goes back to its default."""
    with context.db.write() as connection:
        experiment = load_whole(connection, experiment_id, "change the scoring", lock=True)
        settings = changed_scoring(experiment, changes)
        require_allowed(settings.model_metrics, settings.options(), context.settings)
        if settings.inversion:
            lock_files(connection)
            ready_digest(connection, settings.inversion)
        set_experiment(connection, experiment.id, scoring=settings.model_dump())
    return settings


def open_test(context: Context, experiment_id: str) -> None:
    get_whole(context, experiment_id, "open it")
    while not _try_to_open(context, experiment_id):
        pass


def _try_to_open(context: Context, experiment_id: str) -> bool:
    """Returns False if the experiment changed meanwhile.

    A large pool is stored in steps, so that other tests' listeners get their turn. Nobody draws from it
    before the test is open, and the next attempt completes one that was left half stored.
    """
    with context.db.read() as connection:
        setup = load_setup(connection, experiment_id)
        require_ready(connection, setup)
        if reopens := setup.experiment.state == "closed":
            _require_budget_left(budgeted(connection, setup.experiment))
        to_fill = [] if queries.has_listeners(connection, experiment_id) else setup.tests
        pools = [pool_changes(connection, test) for test in to_fill]
    chosen = {test.experiment.id: examples.choose_packed(test) for test in to_fill}
    for pool in pools:
        while not pool.done:
            with context.db.write_step() as connection:
                if not (lock_if_unchanged(connection, setup) and pool.is_current(connection)):
                    return False
                pool.store_some(connection)
    with context.db.write() as connection:
        if unchanged := lock_if_unchanged(connection, setup):
            for test in setup.experiment.tests:
                cells = {"examples": chosen[test.id]} if chosen else {}
                set_experiment(connection, test.id, state="open", **cells)
            if reopens:
                clear_endings(connection, experiment_id)
    return unchanged


def _require_budget_left(tests: Sequence[Standing]) -> None:
    """It would only close again at once. But those on whom it was closed by hand may finish."""
    if tests and all(one.is_spent and one.settled for one in tests):
        can_rise = not all(one.test.design.stop_early for one in tests)
        advice = "raise the budget, or add a system" if can_rise else "add a system, which starts a new round"
        raise Conflict(f"the budget is spent; to collect more ratings, {advice}")


def close_test(context: Context, experiment_id: str) -> None:
    with context.db.write() as connection:
        set_with_parts(
            connection, load_whole(connection, experiment_id, "close it", lock=True).id, state="closed"
        )


def copy(context: Context, experiment_id: str, *, owner_id: int = FIRST_USER) -> Experiment:
    """A draft with the same audio, utterances, labels, contours, settings and parts, and no listeners."""
    get_whole(context, experiment_id, "make a copy")
    while True:
        source = get_setup(context, experiment_id)
        original = source.experiment
        draft = replace(
            _new_draft(original.method, owner_id),
            name=f"{original.name[:190]} (copy)",
            design=original.design,
            reference=original.reference,
            scoring=original.scoring,
            audio_map=original.audio_map,
            parts=tuple(
                replace(_new_draft(part.method, owner_id), name=part.name, design=part.design)
                for part in original.parts
            ),
        )
        twin = aligned(with_new_levels(replace(source, experiment=draft)))
        with_new_gain = [clip for clip in twin.played if clip.gain != source.clips[clip.key].gain]
        with context.db.write() as connection:
            if lock_if_unchanged(connection, source):
                queries.store_tests(connection, None, twin.experiment)
                queries.copy_rows(connection, original.id, draft.id)
                store_gains(connection, draft.id, with_new_gain)
                return twin.experiment


def delete(context: Context, experiment_id: str, *, with_ratings: bool = False) -> None:
    """A study goes with its parts. A part alone can go only while the study has no ratings."""
    if study_id := get(context, experiment_id).study_id:
        _change_part(context, study_id, experiment_id, None)
        return
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        if not with_ratings and has_ratings(connection, experiment.id):
            raise Conflict("this experiment has ratings, which would be gone for good; confirm to delete it")
        hiding.condemn(connection, experiment.id)
    hiding.delete_due(context)
    erasure.finish(context)


def _new_draft(method: Method[Any], owner_id: int) -> Experiment:
    """Without a name, and with default settings."""
    return Experiment(
        id=secrets.token_hex(6),
        code=secrets.token_hex(8),
        owner_id=owner_id,
        name="",
        method=method,
        state="draft",
        design=method.design(),
        reference=None,
        playback=None,
        examples=None,
        scoring=ScoreSettings(auto_events=method.judges_f0, sweep=method.judges_f0),
        demo=False,
        created_at=now(),
        revision=0,
    )
