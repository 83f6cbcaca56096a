"""Fills a database quickly: with copies of its one listener, or with made-up scores."""

from types import SimpleNamespace

import sqlalchemy as sa

from earmark.services.core.queries import load_experiment
from earmark.services.scoring import experiment_scores
from earmark.services.scoring.progress import to_do
from earmark.storage.database import upsert
from earmark.storage.schema import listeners, scores, trials


def copy_listener(db, copies):
    counter = sa.select(sa.literal(1).label("n")).cte(recursive=True)
    counter = counter.union_all(sa.select(counter.c.n + 1).where(counter.c.n < copies))
    n = counter.c.n
    with db.write() as connection:
        original = connection.execute(sa.select(listeners.c.id)).scalar_one()
        # Spread over the index as real hashes are.
        scattered = sa.cast(sa.cast(n, sa.BigInteger) * 2_654_435_761 % 2**32, sa.Text)
        unique = {"number": listeners.c.number + n, "token_hash": scattered + listeners.c.token_hash}
        _copy(connection, listeners, listeners.join(counter, sa.true()), unique, n)
        copy = listeners.alias()
        pairs = trials.join(copy, sa.and_(trials.c.listener_id == original, copy.c.id != original))
        _copy(connection, trials, pairs, {"listener_id": copy.c.id}, copy.c.id)
    if not db.is_sqlite:  # as it would have done by itself while they came in
        engine = sa.create_engine(db.url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")


def score_everything(db, experiment_id):
    made_up = {"signature": "made|up", "value": 1.0, "reason": "", "details": {}, "failed": False}
    with db.write() as connection:
        clips = experiment_scores.plan(connection, load_experiment(connection, experiment_id)).clips
        keys = {key for clip in clips for key in clip.task.keys.values()}
        upsert(connection, scores, [key._asdict() | made_up for key in keys])
    to_do(SimpleNamespace(db=db), experiment_id)  # as a worker would, it counts them for the dashboard


def _copy(connection, table, source, changed, order):
    values = {column.name: column for column in table.c if not column.primary_key} | changed
    rows = sa.select(*values.values()).select_from(source).order_by(order)
    connection.execute(table.insert().from_select(list(values), rows))
