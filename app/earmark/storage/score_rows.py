"""Scores are shared among experiments and have no foreign keys, so they are deleted by these rules."""

import hashlib

import sqlalchemy as sa

from earmark.storage.schema import experiments, prompts, score_progress, scores, stimuli, utterances

INPUTS_EXIST = sa.and_(
    sa.exists().where(stimuli.c.audio == scores.c.test_audio),
    (scores.c.reference_audio == "") | sa.exists().where(stimuli.c.audio == scores.c.reference_audio),
    (scores.c.prompt_audio == "") | sa.exists().where(prompts.c.audio == scores.c.prompt_audio),
)


def imported_prefix(experiment_id: str) -> str:
    """Starts the keys of imported scores. Anyone can write an archive, so its scores are not shared."""
    return f"imported {experiment_id}|"


def text_digest(text: str | None) -> str:
    return hashlib.sha256(text.encode()).hexdigest() if text else ""


def delete_of_audio(connection: sa.Connection, audio: str) -> None:
    columns = scores.c["reference_audio", "test_audio", "prompt_audio"]
    connection.execute(scores.delete().where(sa.or_(*(column == audio for column in columns))))


def delete_imported(connection: sa.Connection, experiment_id: str) -> None:
    connection.execute(scores.delete().where(scores.c.key.startswith(imported_prefix(experiment_id))))


def delete_unused(connection: sa.Connection) -> None:
    """Those of a clip, reference, prompt or text that no experiment has any more. It reads all scores."""
    connection.execute(scores.delete().where(~INPUTS_EXIST))
    scored_texts = sa.select(scores.c.text_digest).where(scores.c.text_digest != "").distinct()
    if gone := set(connection.scalars(scored_texts)):
        gone -= {*map(text_digest, connection.scalars(sa.select(utterances.c.text).distinct()))}
    if gone:
        # As literals, since there can be more than a statement takes as parameters.
        of_gone = scores.c.text_digest.in_(sa.bindparam("gone", sorted(gone), literal_execute=True))
        connection.execute(scores.delete().where(of_gone))
    experiment_exists = sa.exists().where(experiments.c.id == score_progress.c.experiment_id)
    connection.execute(score_progress.delete().where(~experiment_exists))
