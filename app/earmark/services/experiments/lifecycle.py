"""Creating, changing, opening, closing, copying and deleting experiments."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from earmark.errors import Conflict
from earmark.formats.corpus.audio_map import AudioMap
from earmark.methods import find_method
from earmark.methods.base import Method
from earmark.services.core import erasure, hiding
from earmark.services.core.context import Context
from earmark.services.core.queries import (
    has_ratings,
    load_experiment,
    load_setup,
    set_experiment,
    store_gains,
)
from earmark.services.core.records import Experiment, Setup
from earmark.services.core.score_settings import ScoreSettings, require_allowed
from earmark.services.experiments import queries
from earmark.services.experiments.editing import edit, lock_if_unchanged, pool_changes, with_reference
from earmark.services.experiments.grid import require_ready
from earmark.services.experiments.settings import changed_scoring, with_settings
from earmark.services.listening import examples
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
        queries.insert_experiment(connection, setup.experiment)
        rows.store(connection)
    return setup.experiment


def get(context: Context, experiment_id: str) -> Experiment:
    with context.db.read() as connection:
        return load_experiment(connection, experiment_id)


def get_setup(context: Context, experiment_id: str) -> Setup:
    with context.db.read() as connection:
        return load_setup(connection, experiment_id)


def list_all(context: Context, user_id: int = FIRST_USER) -> list[Experiment]:
    """The user's experiments, and those shared with them."""
    with context.db.read() as connection:
        return queries.visible_experiments(connection, user_id)


def update(context: Context, experiment_id: str, changes: Mapping[str, Any]) -> None:
    """Changes the name or settings. A setting of None goes back to its default."""
    edit(context, experiment_id, lambda setup: with_settings(setup, changes))


def update_scoring(context: Context, experiment_id: str, changes: Mapping[str, Any]) -> ScoreSettings:
    """A setting of None goes back to its default."""
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        settings = changed_scoring(experiment, changes)
        require_allowed(settings.model_metrics, settings.options(), context.settings)
        if settings.inversion:
            lock_files(connection)
            ready_digest(connection, settings.inversion)
        set_experiment(connection, experiment.id, scoring=settings.model_dump())
    return settings


def open_test(context: Context, experiment_id: str) -> None:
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
        pool = None if queries.has_listeners(connection, experiment_id) else pool_changes(connection, setup)
    cells = {"examples": examples.choose_packed(setup)} if pool else {}
    while pool and not pool.done:
        with context.db.write_step() as connection:
            if not (lock_if_unchanged(connection, setup) and pool.is_current(connection)):
                return False
            pool.store_some(connection)
    with context.db.write() as connection:
        if unchanged := lock_if_unchanged(connection, setup):
            set_experiment(connection, experiment_id, state="open", **cells)
    return unchanged


def close_test(context: Context, experiment_id: str) -> None:
    with context.db.write() as connection:
        set_experiment(connection, load_experiment(connection, experiment_id, lock=True).id, state="closed")


def copy(context: Context, experiment_id: str, *, owner_id: int = FIRST_USER) -> Experiment:
    """A draft with the same audio, utterances, labels, contours and settings, and no listeners."""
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
        )
        twin = with_new_levels(replace(source, experiment=draft))
        with_new_gain = [clip for clip in twin.played if clip.gain != source.clips[clip.key].gain]
        with context.db.write() as connection:
            if lock_if_unchanged(connection, source):
                queries.insert_experiment(connection, twin.experiment)
                queries.copy_rows(connection, original.id, draft.id)
                store_gains(connection, draft.id, with_new_gain)
                return twin.experiment


def delete(context: Context, experiment_id: str, *, with_ratings: bool = False) -> None:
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
