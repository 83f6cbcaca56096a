"""The test as a listener would get it, for the experimenter, storing nothing."""

from collections.abc import Callable
from random import Random

from earmark.methods.assignment import Tally
from earmark.services.context import Context
from earmark.services.joining import plan_test
from earmark.services.pages import Button, Page, Step, TrialView, page_at
from earmark.services.pool import possible_items
from earmark.services.records import load_experiment, load_grid


def preview(context: Context, experiment_id: str, audio_url: Callable[[str, str], str]) -> list[Page]:
    """Every page, the end included. `audio_url` takes a system and an utterance."""
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        grid = load_grid(connection, experiment)
        tallies = [Tally(item) for item in possible_items(experiment, grid)]
        plan = plan_test(connection, experiment, grid, tallies, Random())
    choices = [choice.value for choice in experiment.method.choices(experiment.design)]
    steps = []
    for at, step in enumerate(plan):
        audio = [Button(clip.label, audio_url(clip.system, step.item.utterance)) for clip in step.clips]
        steps.append(
            Step(step.kind, step.page, TrialView(at, audio, choices, step.rating, step.kind == "practice"))
        )
    return [page_at(steps, number) for number in [*range(1, (plan[-1].page or 0) + 1), None]]
