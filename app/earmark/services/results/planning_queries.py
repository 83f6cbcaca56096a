"""The SQL of an experiment's plan."""

import sqlalchemy as sa

from earmark.report.power.timing import Timed
from earmark.services.core.queries import ratings_of
from earmark.services.core.records import Experiment
from earmark.services.listening.queries.listeners import passed_all
from earmark.storage.schema import listeners, trials


def timed_answers(connection: sa.Connection, test: Experiment) -> list[Timed]:
    """Of the real listeners who finished and passed."""
    page = trials.c.page if test.method.layout == "switched" else trials.c.position
    query = ratings_of(
        test.id, trials.c.listener_id, page.label("together"), *trials.c["position", "seconds"]
    )
    query = query.where(
        listeners.c.state == "finished", ~listeners.c.simulated, trials.c.seconds.is_not(None)
    )
    return [*map(Timed._make, connection.execute(query))]


def count_finished(connection: sa.Connection, experiment: Experiment) -> int:
    """Those of the latest round who finished and passed."""
    of_round = listeners.c.experiment_id == experiment.id, listeners.c.round == experiment.round
    query = sa.select(sa.func.count()).select_from(listeners).where(*of_round, passed_all(experiment))
    return connection.execute(query).scalar_one()
