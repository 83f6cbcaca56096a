"""In a test whose texts are its answers, gold trials follow a correction of those texts."""

from collections.abc import Mapping

import sqlalchemy as sa

from earmark.methods.running.trials import Expected
from earmark.services.core.records import Experiment
from earmark.storage.schema import listeners, trials


def renew(connection: sa.Connection, experiment: Experiment, old_texts: Mapping[str, str]) -> bool:
    """Whether any gold trial now expects another answer. The experimenter's own have answers of their own."""
    design = experiment.design
    corrected = {name: text for name, text in design.texts.items() if text != old_texts.get(name)}
    if not corrected or not design.gold_trials or design.gold_clips:
        return False
    gold = (
        sa.select(*trials.c["id", "utterance", "expected"])
        .select_from(trials.join(listeners))
        .where(listeners.c.experiment_id == experiment.id, trials.c.kind == "gold")
    )
    renewed = [
        {"its_id": id, "expected": Expected(*expected)._replace(answer=corrected[utterance])}
        for id, utterance, expected in connection.execute(gold)
        if utterance in corrected
    ]
    if renewed:
        connection.execute(trials.update().where(trials.c.id == sa.bindparam("its_id")), renewed)
    return bool(renewed)
