"""What someone who opens a test's link is told before they consent. Nothing is stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from earmark.errors import EarmarkError
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment
from earmark.services.listening.crowd import Ending, arrival, early_ending
from earmark.services.listening.joining import Room, stored_id
from earmark.services.listening.live import require_open

_NO_WAY_BACK = Ending(False, None, None)


@dataclass(frozen=True)
class Visit:
    participant: str | None = None  # spelled as it is stored
    returning: bool = False  # the id has a run already
    refusal: EarmarkError | None = None  # of a new run
    declined: Ending = _NO_WAY_BACK
    turned_away: Ending = _NO_WAY_BACK


def receive(context: Context, experiment: Experiment, query: Mapping[str, str]) -> Visit:
    design, visit = experiment.design, Visit()
    try:
        arrived = arrival(design, query)
        visit = Visit(
            arrived.participant,
            declined=early_ending(design, arrived, design.no_consent_code),
            turned_away=early_ending(design, arrived, None),
        )
        with context.db.read() as connection:
            if arrived.participant and (stored := stored_id(connection, experiment.id, arrived.participant)):
                return replace(visit, participant=stored, returning=True)
            require_open(experiment)
            Room(connection, experiment).require_place()
    except EarmarkError as refusal:
        return replace(visit, refusal=refusal)
    return visit
