"""Scores are shared among experiments and have no foreign keys, so they are deleted by these rules."""

import hashlib
from collections.abc import Collection

import sqlalchemy as sa

from earmark.storage.schema import experiments, prompts, score_progress, scores, stimuli, utterances

_CLIP_EXISTS = sa.exists().where(stimuli.c.audio == scores.c.test_audio)
_REFERENCE_EXISTS = sa.exists().where(stimuli.c.audio == scores.c.reference_audio)
_PROMPT_EXISTS = sa.exists().where(prompts.c.audio == scores.c.prompt_audio)
INPUTS_EXIST = sa.and_(
    _CLIP_EXISTS,
    (scores.c.reference_audio == "") | _REFERENCE_EXISTS,
    (scores.c.prompt_audio == "") | _PROMPT_EXISTS,
)


def imported_prefix(experiment_id: str) -> str:
    """Starts the keys of imported scores. Anyone can write an archive, so its scores are not shared."""
    return f"imported {experiment_id}|"


def text_digest(text: str | None) -> str:
    return hashlib.sha256(text.encode()).hexdigest() if text else ""


def delete_of_audio(connection: sa.Connection, audio: str) -> None:
    columns = scores.c["reference_audio", "test_audio", "prompt_audio"]
    connection.execute(scores.delete().where(sa.or_(*(column == audio for column in columns))))


def delete_against(connection: sa.Connection, references: Collection[str]) -> None:
    connection.execute(scores.delete().where(scores.c.reference_audio.in_(references)))


def delete_unused(connection: sa.Connection) -> None:
    """Those of a clip, prompt or text that no experiment has any more. No index finds them."""
    prompt_is_gone = (scores.c.prompt_audio != "") & ~_PROMPT_EXISTS
    connection.execute(scores.delete().where(~_CLIP_EXISTS))
    connection.execute(scores.delete().where(prompt_is_gone))
    scored_texts = sa.select(scores.c.text_digest).where(scores.c.text_digest != "").distinct()
    if gone := set(connection.scalars(scored_texts)):
        gone -= {*map(text_digest, connection.scalars(sa.select(utterances.c.text).distinct()))}
    if gone:
        # As literals, since there can be more than a statement takes as parameters.
        of_gone = scores.c.text_digest.in_(sa.bindparam("gone", sorted(gone), literal_execute=True))
        connection.execute(scores.delete().where(of_gone))
    experiment_exists = sa.exists().where(experiments.c.id == score_progress.c.experiment_id)
    connection.execute(score_progress.delete().where(~experiment_exists))
