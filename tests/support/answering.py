"""Listeners who know each check's answer, which only the database can tell them."""

import sqlalchemy as sa

from earmark.storage.schema import trials
from tests.support.api import Experiment
from tests.support.sounds import corpus


def opened(client, method, systems=("reference", "alpha", "beta"), utterances=6, **settings):
    """With the texts that a transcription needs."""
    if method == "transcription":
        settings["texts"] = {f"utt{u}": f"the {u} quick foxes ran" for u in range(utterances)}
    return Experiment.opened(client, method, corpus(systems, utterances), **settings)


def stored(context, trial):
    with context.db.read() as connection:
        return connection.execute(sa.select(trials).where(trials.c.id == trial["id"])).one()


def attentive(context, fails=()):
    """Varies the answers, and gets the checks right, but for the kinds in `fails`."""

    def choose(trial):
        row, choices = stored(context, trial), trial["choices"]
        if not row.expected:
            return choices[row.position % len(choices)] if choices else f"the {row.position} foxes"
        right = row.expected[0]
        if row.kind not in fails:
            return right
        if not choices or isinstance(right, str):
            return next(other for other in choices or ["wrong"] if other != right)
        return max(choices, key=lambda other: abs(other - right))

    return choose
