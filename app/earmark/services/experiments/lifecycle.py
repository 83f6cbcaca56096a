"""Creating, changing, opening, closing, copying and deleting experiments."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, ValidationError

from earmark.errors import BadInput, Conflict, explain_validation
from earmark.formats.names import default_reference
from earmark.methods import find_method
from earmark.methods.base import Method
from earmark.methods.running import quality
from earmark.methods.running.design import Design, Line
from earmark.services.core import erasure, hiding
from earmark.services.core.context import Context
from earmark.services.core.erasure import lock_files
from earmark.services.core.records import (
    Experiment,
    find_by_id,
    has_ratings,
    load_experiment,
    load_grid,
    load_stimuli,
    set_experiment,
)
from earmark.services.core.score_settings import ScoreSettings
from earmark.services.experiments import gold_texts, languages
from earmark.services.experiments.grid import require_ready
from earmark.services.listening import screening
from earmark.services.listening.pool import Filling, empty_pool, has_pool, possible_items
from earmark.services.playback.levels import set_levels
from earmark.services.scoring.inversion_models import ready_digest
from earmark.storage.schema import FIRST_USER, annotations, experiments, now, shares, stimuli

M = TypeVar("M", bound=BaseModel)


class _Name(BaseModel):
    name: Line


def create(
    context: Context,
    name: str,
    method: str,
    design: Mapping[str, Any],
    *,
    owner_id: int = FIRST_USER,
    demo: bool = False,
) -> Experiment:
    with context.db.write() as connection:
        experiment = _insert(connection, name, method, design, owner_id=owner_id, demo=demo)
        languages.require_wording(experiment.design)
    return experiment


def get(context: Context, experiment_id: str) -> Experiment:
    with context.db.read() as connection:
        return load_experiment(connection, experiment_id)


def visible_to(user_id: int) -> sa.ColumnElement[bool]:
    shared = sa.select(shares.c.experiment_id).where(shares.c.user_id == user_id)
    return sa.and_(hiding.SHOWN, sa.or_(experiments.c.owner_id == user_id, experiments.c.id.in_(shared)))


def list_all(context: Context, user_id: int = FIRST_USER) -> list[Experiment]:
    """Their own, and those shared with them."""
    query = sa.select(experiments).where(visible_to(user_id)).order_by(experiments.c.created_at.desc())
    with context.db.read() as connection:
        return [Experiment.of(row) for row in connection.execute(query)]


def update(context: Context, experiment_id: str, changes: Mapping[str, Any]) -> None:
    """Changes the name or settings. A setting of None goes back to its default."""
    while True:
        with context.db.read() as connection:
            _, revision = find_by_id(connection, experiment_id)
            experiment = load_experiment(connection, experiment_id)
            renewed, changed = _renewed(experiment, changes)
            early = changed - experiment.method.late_settings()
            if changed and not early and has_pool(connection, experiment.id):
                # Raises if the test no longer works. It is slow, so it comes before the lock.
                possible_items(renewed, load_grid(connection, renewed))
        with context.db.write() as connection:
            if find_by_id(connection, experiment_id, lock=True)[1] != revision:
                continue
            set_experiment(connection, experiment.id, name=renewed.name, design=renewed.design.model_dump())
            if early:
                require_no_ratings(connection, experiment, ", ".join(sorted(early)))
                refresh(connection, renewed)
            elif (
                gold_texts.renew(connection, renewed, experiment.design.texts)
                or changed & quality.RULE_SETTINGS
            ):
                screening.make_reviews_due(connection, experiment.id)
        screening.review_due(context, experiment.id)
        return


def _renewed(experiment: Experiment, changes: Mapping[str, Any]) -> tuple[Experiment, set[str]]:
    """With the names of the settings that differ."""
    before = experiment.design.model_dump()
    wanted = {"name": experiment.name, **before, **changes}
    name = _validated(_Name, {"name": wanted.pop("name")}).name
    design = _design(experiment.method, wanted)
    changed = {key for key, value in design.model_dump().items() if value != before[key]}
    if changed & {"language", "messages"}:
        languages.require_wording(design)
    return replace(experiment, name=name, design=design), changed


def update_scoring(context: Context, experiment_id: str, changes: Mapping[str, Any]) -> ScoreSettings:
    """A setting of None goes back to its default."""
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        settings = _validated(ScoreSettings, {**experiment.scoring.model_dump(), **changes})
        settings.options()
        if settings.inversion:
            lock_files(connection)
            ready_digest(connection, settings.inversion)
        set_experiment(connection, experiment.id, scoring=settings.model_dump())
    return settings


def open_test(context: Context, experiment_id: str) -> None:
    while True:
        with context.db.read() as connection:
            _, revision = find_by_id(connection, experiment_id)
            experiment = load_experiment(connection, experiment_id)
            clips = load_stimuli(connection, experiment.id)
            require_ready(connection, experiment, clips)
            filling = None if has_pool(connection, experiment.id) else Filling(experiment, clips)
        with context.db.write() as connection:
            if find_by_id(connection, experiment_id, lock=True)[1] == revision:
                if filling:
                    filling.store(connection)
                set_experiment(connection, experiment_id, state="open")
                return


def close_test(context: Context, experiment_id: str) -> None:
    with context.db.write() as connection:
        set_experiment(connection, load_experiment(connection, experiment_id, lock=True).id, state="closed")


def copy(context: Context, experiment_id: str, *, owner_id: int = FIRST_USER) -> Experiment:
    """A draft with the same audio, labels, contours and settings, and no listeners."""
    with context.db.write() as connection:
        source = load_experiment(connection, experiment_id, lock=True)
        twin = _insert(
            connection,
            f"{source.name[:190]} (copy)",
            source.method.name,
            source.design.model_dump(),
            owner_id=owner_id,
        )
        if clips := load_stimuli(connection, source.id):
            unheard = {"experiment_id": twin.id, "cut_seconds": None, "cut_until": None}
            connection.execute(stimuli.insert(), [asdict(clip) | unheard for clip in clips])
        own = sa.select(annotations).where(annotations.c.experiment_id == source.id)
        for row in connection.execute(own).mappings().all():
            connection.execute(annotations.insert().values({**row, "experiment_id": twin.id}))
        set_experiment(connection, twin.id, scoring=source.scoring.model_dump())
        refresh(connection, twin)
        return twin


def delete(context: Context, experiment_id: str, *, with_ratings: bool = False) -> None:
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        if not with_ratings and has_ratings(connection, experiment.id):
            raise Conflict("this experiment has ratings, which would be gone for good; confirm to delete it")
        hiding.condemn(connection, experiment.id)
    hiding.delete_due(context)
    erasure.finish(context)


def require_no_ratings(connection: sa.Connection, experiment: Experiment, what: str) -> None:
    if has_ratings(connection, experiment.id):
        raise Conflict(
            f"this experiment has ratings, so its {what} cannot change; copy it and change the copy"
        )


def refresh(connection: sa.Connection, experiment: Experiment) -> None:
    """Works out again whatever follows from the stimuli and the settings."""
    clips = load_stimuli(connection, experiment.id)
    reference = experiment.design.reference or default_reference(clip.system for clip in clips)
    set_experiment(connection, experiment.id, reference=reference)
    set_levels(connection, experiment)
    empty_pool(connection, experiment.id)
    if experiment.state == "open":
        Filling(replace(experiment, reference=reference), clips).store(connection)


def _insert(
    connection: sa.Connection,
    name: str,
    method: str,
    design: Mapping[str, Any],
    *,
    owner_id: int,
    demo: bool = False,
) -> Experiment:
    chosen = find_method(method)
    settings = _design(chosen, design)
    insert = experiments.insert().values(
        id=secrets.token_hex(6),
        code=secrets.token_hex(8),
        owner_id=owner_id,
        name=_validated(_Name, {"name": name}).name,
        method=chosen.name,
        state="draft",
        design=settings.model_dump(),
        reference=settings.reference,
        scoring=ScoreSettings(auto_events=chosen.judges_f0, sweep=chosen.judges_f0).model_dump(),
        revision=0,
        demo=demo,
        created_at=now(),
    )
    return Experiment.of(connection.execute(insert.returning(experiments)).one())


def _design(method: Method[Any], values: Mapping[str, Any]) -> Design:
    design: Design = _validated(method.design, values)
    method.asked(design)  # raises for questions that this method cannot ask
    return design


def _validated(model: type[M], values: Mapping[str, Any]) -> M:
    try:
        return model.model_validate({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        raise BadInput(explain_validation(error.errors())) from error
