"""Which stored run a participant id means."""

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.storage.schema import listeners

UNCLEAR = "this link's participant id matches several people; open it from the site that sent you"


def key_of(participant: str | None) -> str | None:
    """The same for ids that differ only in letter case."""
    return participant and participant.casefold()


def matching_ids(connection: sa.Connection, experiment_id: str, given: str) -> list[str]:
    """The stored id that is exactly `given`, or else all that differ from it only in letter case."""
    if not given.isprintable():  # such an id never joins, and PostgreSQL refuses to look for a NUL
        return []
    ids = sa.select(listeners.c.participant).where(listeners.c.experiment_id == experiment_id)
    either = sa.union(
        ids.where(listeners.c.participant == given), ids.where(listeners.c.participant_key == key_of(given))
    )
    found = sorted(connection.scalars(either))
    return [given] if given in found else found


def stored_id(connection: sa.Connection, experiment_id: str, given: str) -> str | None:
    """None for a newcomer. Runs stored by 0.1.0 may differ only in letter case, and are never merged."""
    found = matching_ids(connection, experiment_id, given)
    if len(found) > 1:
        raise Conflict(UNCLEAR)
    return next(iter(found), None)
