"""The SQL of playback."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime

import sqlalchemy as sa

from earmark.services.core.queries import ratings_of
from earmark.services.core.records import Key, unpack_clips
from earmark.storage.schema import trials


def count_ratings_until(
    connection: sa.Connection, experiment_id: str, until: Mapping[Key, datetime]
) -> Counter[Key]:
    """For each of these clips, the ratings up to its time whose trial played it on any button."""
    counts: Counter[Key] = Counter()
    if until:
        query = ratings_of(experiment_id, *trials.c["utterance", "clips", "answered_at"])
        for row in connection.execute(query.where(trials.c.answered_at <= max(until.values()))):
            played = {(clip.system, clip.utterance or row.utterance) for clip in unpack_clips(row.clips)}
            counts.update(key for key in played & until.keys() if row.answered_at <= until[key])
    return counts
