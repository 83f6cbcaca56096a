"""The SQL of an experiment's plan."""

import sqlalchemy as sa

from earmark.report.power.timing import Timed
from earmark.services.core.queries import ratings_of
from earmark.services.core.records import Experiment
from earmark.storage.schema import listeners, trials


def timed_answers(connection: sa.Connection, test: Experiment) -> list[Timed]:
    """Of the real listeners who finished and passed. An answer faster than its clips is a script's."""
    page = trials.c.page if test.method.layout == "switched" else trials.c.position
    query = ratings_of(
        test.id, trials.c.listener_id, page.label("together"), *trials.c["position", "seconds"]
    )
    query = query.where(
        listeners.c.state == "finished", ~listeners.c.simulated, trials.c.seconds >= trials.c.audio_seconds
    )
    return [*map(Timed._make, connection.execute(query))]
