"""Every experiment of an installation, with the counts that its dashboard shows."""

from dataclasses import dataclass

from earmark.services.core.context import Context
from earmark.services.results import queries
from earmark.services.results.status import Summary, summary


@dataclass(frozen=True)
class Overview(Summary):
    n_listeners: int
    n_ratings: int


def overviews(context: Context) -> list[Overview]:
    """Whoever owns them, the oldest first. A study's parts follow it."""
    with context.db.read() as connection:
        return [
            Overview(
                **vars(summary(context, experiment)),
                n_listeners=len(queries.standings(connection, experiment)),
                n_ratings=queries.count_ratings(connection, experiment.id),
            )
            for whole in queries.all_experiments(connection)
            for experiment in whole.tests
        ]
