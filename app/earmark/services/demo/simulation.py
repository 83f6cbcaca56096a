"""Simulated listeners. They join and answer through the same calls as real ones."""

from collections.abc import Mapping, Sequence
from random import Random

from earmark.methods.base import nearest
from earmark.methods.running.trials import Kind, Trial
from earmark.services.core.context import Context
from earmark.services.core.queries import find_by_id
from earmark.services.core.records import Experiment, unpack_clips
from earmark.services.listening.answering import Given, save_ratings
from earmark.services.listening.joining import hash_token, join
from earmark.services.listening.live import live_test
from earmark.services.listening.queries.pool import load_items, trials_to_answer


def simulate_listener(
    context: Context,
    experiment: Experiment,
    closeness: Sequence[Mapping[str, float]],
    rng: Random,
    *,
    careless: bool = False,
) -> None:
    """`closeness` has, for each question, the systems' true places from 0 to 1. A careless one guesses."""
    token = join(context, experiment.code, simulated_by=rng)
    answers = [
        answer
        for test in experiment.tests
        for answer in _answers(context, test, token, closeness, rng, careless)
    ]
    answers.sort(key=lambda answer: answer.trial_id)  # the order in which the listener meets them
    if refusal := next(filter(None, save_ratings(context, answers)), None):
        raise refusal


def _answers(
    context: Context,
    experiment: Experiment,
    token: str,
    closeness: Sequence[Mapping[str, float]],
    rng: Random,
    careless: bool,
) -> list[Given]:
    with context.db.read() as connection:
        test = live_test(connection, *find_by_id(connection, experiment.id))
        items = load_items(connection, experiment.id)
        rows = trials_to_answer(connection, experiment.id, hash_token(token))
    method, design, leniency, answers = experiment.method, experiment.design, rng.gauss(0, 0.07), []
    for row in rows:

        def impression(system: str, utterance: str = row.utterance, part: int = row.part) -> float:
            luck = Random(f"{system}/{utterance}").gauss(0, 0.06)  # how this sentence came out, for everyone
            return closeness[part][system] + luck + leniency + rng.gauss(0, 0.12)

        asked = test.asked(row.kind, row.position, row.part)
        if row.expected and (not careless or row.kind == Kind.HEADPHONES):
            answer = row.expected[0]
        elif row.item_id and not careless and design.questions and design.questions[row.part].has_own_scale:
            answer = nearest(asked.choices, impression(items[row.item_id].systems[0]))
        elif row.item_id and not careless:
            trial = Trial(
                items[row.item_id], row.side, unpack_clips(row.clips), test.grid.texts.get(row.utterance, "")
            )
            answer = method.simulate(trial, design, impression, rng)
        else:
            answer = rng.choice(asked.values or [0 if asked.numeric else "simulated"])
        answers.append(Given(token, row.id, answer, seconds=row.audio_seconds + 1))
    return answers
