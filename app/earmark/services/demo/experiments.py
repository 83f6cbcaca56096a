"""One open demo experiment per method."""

import json
from importlib.resources import as_file, files
from pathlib import Path
from random import Random

from earmark.methods import all_methods
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment
from earmark.services.demo.simulation import simulate_listener
from earmark.services.experiments import lifecycle
from earmark.services.experiments.uploads import add_folder

# The simulated listeners' truth: chosen by how far each system was changed, not measured.
CLOSENESS = {
    "quality": {"reference": 0.88, "vocoded": 0.78, "smoothed": 0.5, "wobbly": 0.27, "robotic": 0.15},
    "intonation": {"reference": 1.0, "subdued": 0.8, "flat": 0.47, "rising": 0.38, "inverted": 0.08},
}
_LISTENERS, _LISTENERS_HEARING_ONCE = 16, 40  # who hears no sentence twice gives few answers
_TRIALS_A_PAGE = 15  # a visit takes a few minutes


def ensure_demos(context: Context) -> list[Experiment]:
    """Makes those that are not there yet."""
    present = {e.method.name: e for e in lifecycle.list_all(context) if e.demo}
    return [present.get(name) or _create(context, name) for name in all_methods()]


def open_demo(
    context: Context, folder: Path, name: str, method: str, design: dict[str, object]
) -> Experiment:
    """One that simulated listeners may join. If that fails, nothing is left."""
    experiment = lifecycle.create(context, name, method, design, demo=True)
    try:
        add_folder(context, experiment.id, folder)
        lifecycle.open_test(context, experiment.id)
    except BaseException:
        lifecycle.delete(context, experiment.id)
        raise
    return lifecycle.get(context, experiment.id)


def _create(context: Context, method_name: str) -> Experiment:
    method = all_methods()[method_name]
    with as_file(files(__package__) / "audio" / method.demo_audio) as folder:
        design: dict[str, object] = {"max_trials": _TRIALS_A_PAGE * method.page_size}
        if method.hides_text:
            design["texts"] = json.loads((folder.parent / "texts.json").read_text(encoding="utf-8"))
        experiment = open_demo(context, folder, f"Demo: {method.title}", method_name, design)
    rng = Random(1)
    for number in range(_LISTENERS_HEARING_ONCE if method.hides_text else _LISTENERS):
        simulate_listener(context, experiment, [CLOSENESS[method.demo_audio]], rng, careless=number == 0)
    return experiment
