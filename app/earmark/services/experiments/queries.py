"""The SQL of experiments: creating, changing, copying, listing and sharing them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from earmark.methods.grouping import group_by
from earmark.methods.running.trials import PROMPT, Expected, Item, Kind
from earmark.services.core import queries as core
from earmark.services.core.records import Experiment, Setup, Stimulus
from earmark.services.listening.queries import pool
from earmark.storage import score_rows
from earmark.storage.copying import insert_undecoded
from earmark.storage.schema import (
    annotations,
    experiments,
    items,
    listeners,
    prompts,
    shares,
    stimuli,
    systems,
    trials,
    users,
    utterances,
)

_CLIP_TABLES = (stimuli, prompts)
_ITEMS_A_STEP = 5000


def _cells(experiment: Experiment, position: int) -> dict[str, Any]:
    """The columns that an edit can change."""
    return {
        "name": experiment.name,
        "design": experiment.design.model_dump(),
        "scoring": experiment.scoring.model_dump(),
        "reference": experiment.reference,
        "playback": asdict(experiment.playback) if experiment.playback else None,
        "position": position,
        "round": experiment.round,
        "additions": [*map(asdict, experiment.additions)],
    }


def store_tests(connection: sa.Connection, before: Experiment | None, after: Experiment) -> None:
    """Inserts, changes and deletes the rows of an experiment and its parts."""
    stored = {test.id for test in before.tests} if before else set()
    for position, test in enumerate(after.tests):
        if test.id in stored:
            core.set_experiment(connection, test.id, **_cells(test, position))
        else:
            fixed = ("id", "code", "owner_id", "state", "demo", "created_at", "audio_map", "study_id")
            cells = {name: getattr(test, name) for name in fixed} | _cells(test, position)
            connection.execute(experiments.insert().values(**cells, method=test.method.name, revision=0))
    for removed in stored - {test.id for test in after.tests}:
        core.delete_experiment(connection, removed)


class RowChanges:
    """The writes that turn one setup into another. They are prepared here, before the database is locked."""

    def __init__(self, before: Setup, after: Setup) -> None:
        self._id = after.experiment.id
        self._deleted: dict[sa.Table, list[dict[str, Any]]] = {}
        self._inserted: dict[sa.Table, list[tuple[Any, ...]]] = {}
        self._compare_clips(before, after)
        self._inserted[utterances] = [
            (self._id, new.name, new.text, new.speaker, new.language, json.dumps(new.columns))
            for new in self._changed(utterances, before.utterances, after.utterances)
        ]
        self._inserted[systems] = [
            (self._id, new.name, new.group, new.step)
            for new in self._changed(systems, before.systems, after.systems)
        ]

    def store(self, connection: sa.Connection) -> None:
        for table, keys in self._deleted.items():
            if keys:
                connection.execute(table.delete().where(*core.by_key(table, self._id)), keys)
        for table, rows in self._inserted.items():
            if rows:
                insert_undecoded(connection, table, table.c.keys(), rows)
        core.store_gains(connection, self._id, self._with_new_gain)

    def _compare_clips(self, before: Setup, after: Setup) -> None:
        """A clip with other audio is deleted and inserted, so that its labels and contours go."""
        file_of = attrgetter("audio", "filename")
        kept = {
            key
            for key, old in before.clips.items()
            if key in after.clips and file_of(after.clips[key]) == file_of(old)
        }
        gone = (clip for key, clip in before.clips.items() if key not in kept)
        new = (clip for key, clip in after.clips.items() if key not in kept)
        for table, clips in group_by(gone, core.clip_table).items():
            self._deleted[table] = [*map(core.clip_key, clips)]
        for table, clips in group_by(new, core.clip_table).items():
            names = table.c.keys()
            cells = (vars(clip) | {"melody": json.dumps(clip.melody)} for clip in clips)
            self._inserted[table] = [tuple(row[name] for name in names) for row in cells]
        self._with_new_gain = [
            after.clips[key] for key in kept if after.clips[key].gain != before.clips[key].gain
        ]

    def _changed(self, table: sa.Table, before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Any]:
        """Returns the records to insert, and notes the rows to delete first."""
        self._deleted[table] = [{"key_name": name} for name in before if before[name] != after.get(name)]
        return [record for name, record in after.items() if record != before.get(name)]


class PoolChanges:
    """The writes that turn the latest round's items into the wanted ones. Those that stay are not written."""

    def __init__(self, test: Experiment, stored: Mapping[int, Item], wanted: Sequence[Item]) -> None:
        present, staying, as_json = set(stored.values()), set(wanted), cache(json.dumps)
        self._id, self._round, self._n_stored = test.id, test.round, len(stored)
        self._stale = [id for id, item in stored.items() if item not in staying]
        self._rows = [
            (test.id, as_json(item.systems), item.utterance, item.control, test.round, 0, 0)
            for item in wanted
            if item not in present
        ]

    @property
    def done(self) -> bool:
        return not (self._stale or self._rows)

    def is_current(self, connection: sa.Connection) -> bool:
        """False if someone else has stored items since they were read."""
        count = sa.select(sa.func.count()).where(
            items.c.experiment_id == self._id, items.c.round == self._round
        )
        return connection.scalar(count) == self._n_stored

    def store_some(self, connection: sa.Connection) -> None:
        stale, self._stale = self._stale[:_ITEMS_A_STEP], self._stale[_ITEMS_A_STEP:]
        rows, self._rows = self._rows[:_ITEMS_A_STEP], self._rows[_ITEMS_A_STEP:]
        connection.execute(items.delete().where(items.c.id.in_(stale)))
        columns = ["experiment_id", "systems", "utterance", "control", "round", "load", "lean"]
        insert_undecoded(connection, items, columns, rows)
        self._n_stored += len(rows) - len(stale)


def has_listeners(connection: sa.Connection, experiment_id: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(core.present_listeners(experiment_id)))))


def delete_listeners(connection: sa.Connection, experiment_id: str, since_round: int) -> None:
    """For listeners without an answer. Their trials go with them, and so leave the items' totals."""
    joined = sa.and_(core.present_listeners(experiment_id), listeners.c.round >= since_round)
    if since_round == 1:
        drawn = items.update().where(items.c.experiment_id == experiment_id, items.c.load != 0)
        connection.execute(drawn.values(load=0, lean=0))
    elif ids := connection.scalars(sa.select(listeners.c.id).where(joined).filter_by(state="active")).all():
        pool.take_pool_turn(connection, experiment_id)
        pool.count_in(connection, experiment_id, ids, pool.ALL, sign=-1)
    connection.execute(listeners.delete().where(joined))


def delete_items(connection: sa.Connection, experiment_id: str, since_round: int) -> None:
    gone = (items.c.experiment_id == experiment_id, items.c.round >= since_round)
    connection.execute(items.delete().where(*gone))


def count_answers(connection: sa.Connection, experiment_id: str, in_round: int) -> list[tuple[str, Any, int]]:
    """For a test on a scale: each system, an answer to the first question, and how often it was given."""
    kinds = (sa.cast(items.c.systems, sa.Text), sa.cast(trials.c.rating, sa.Text))
    query = core.ratings_of(experiment_id, *kinds, sa.func.count()).join(
        items, items.c.id == trials.c.item_id
    )
    counted = (listeners.c.round == in_round, listeners.c.state != "screened", ~items.c.control)
    rows = connection.execute(query.where(*counted, trials.c.part == 0).group_by(*kinds))
    return [(json.loads(names)[0], json.loads(answer), count) for names, answer, count in rows]


def copy_rows(connection: sa.Connection, source_id: str, target_id: str) -> None:
    """The audio and all that describes it. The rows never leave the database, which is quickest."""
    replaced = {"experiment_id": sa.literal(target_id), "cut_seconds": sa.null(), "cut_until": sa.null()}
    for table in (*_CLIP_TABLES, utterances, systems, annotations):
        rows = sa.select(*(replaced.get(column.name, column) for column in table.c))
        connection.execute(
            table.insert().from_select(table.c.keys(), rows.where(table.c.experiment_id == source_id))
        )


def correct_gold_answers(connection: sa.Connection, experiment_id: str, texts: Mapping[str, str]) -> bool:
    """Gold trials of these utterances now expect these texts. Returns whether there were any."""
    gold = (
        sa.select(*trials.c["id", "utterance", "expected"])
        .select_from(trials.join(listeners))
        .where(listeners.c.experiment_id == experiment_id, trials.c.kind == Kind.GOLD)
    )
    corrected = [
        {"trial_id": id, "expected": Expected(*expected)._replace(answer=texts[utterance])}
        for id, utterance, expected in connection.execute(gold)
        if utterance in texts
    ]
    if corrected:
        connection.execute(trials.update().where(trials.c.id == sa.bindparam("trial_id")), corrected)
    return bool(corrected)


def unmeasured_clips(connection: sa.Connection) -> list[Stimulus]:
    """Stimuli and prompts."""
    queries = (sa.select(table).where(~table.c.measured) for table in _CLIP_TABLES)
    rows = (row for query in queries for row in connection.execute(query).mappings())
    return [Stimulus(**{"system": PROMPT, **row}) for row in rows]


def set_measures(connection: sa.Connection, experiment_id: str, audio: str, values: dict[str, Any]) -> None:
    for table in _CLIP_TABLES:
        update = table.update().where(table.c.experiment_id == experiment_id, table.c.audio == audio)
        connection.execute(update.values(values))


def forget_scores(connection: sa.Connection, audio: str) -> None:
    """For a stored file that now decodes to other samples: the workers score it again wherever it is used."""
    score_rows.delete_of_audio(connection, audio)
    holders = sa.union(*(sa.select(t.c.experiment_id).where(t.c.audio == audio) for t in _CLIP_TABLES))
    for experiment_id in sorted(connection.scalars(holders)):
        core.rescore_soon(connection, experiment_id)


def _visible_to(user_id: int) -> sa.ColumnElement[bool]:
    shared = sa.select(shares.c.experiment_id).where(shares.c.user_id == user_id)
    return sa.and_(core.NOT_HIDDEN, sa.or_(experiments.c.owner_id == user_id, core.HOME_ID.in_(shared)))


def visible_experiments(connection: sa.Connection, user_id: int) -> list[Experiment]:
    """The newest first."""
    query = sa.select(experiments).where(_visible_to(user_id)).order_by(experiments.c.created_at.desc())
    return Experiment.with_parts(connection.execute(query))


def is_visible(connection: sa.Connection, experiment_id: str, user_id: int) -> bool:
    query = sa.select(experiments.c.id).where(experiments.c.id == experiment_id, _visible_to(user_id))
    return experiment_id.isalnum() and connection.scalar(query) is not None


def colleagues(connection: sa.Connection, experiment_id: str) -> Sequence[str]:
    """The names of those with whom it is shared."""
    query = sa.select(users.c.name).join(shares).where(shares.c.experiment_id == experiment_id)
    return connection.scalars(query).all()


def owners_of_shared(connection: sa.Connection, user_id: int) -> dict[str, str]:
    owned = shares.join(experiments).join(users, users.c.id == experiments.c.owner_id)
    query = sa.select(experiments.c.id, users.c.name).select_from(owned).where(shares.c.user_id == user_id)
    return {row.id: row.name for row in connection.execute(query)}


def set_shared(connection: sa.Connection, experiment_id: str, user_id: int, *, shared: bool) -> None:
    row = {"experiment_id": experiment_id, "user_id": user_id}
    connection.execute(shares.delete().filter_by(**row))
    if shared:
        connection.execute(shares.insert().values(row))
