"""The demos: a study of three parts, and one open experiment per method."""

import json
from collections.abc import Mapping, Sequence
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
_STUDY = {"max_trials": 10, "practice_trials": 1, "order": "balanced"}
_STUDY_PARTS: list[tuple[str, Mapping[str, object]]] = [
    ("similarity", {"scale": "1-5", "max_trials": 10, "practice_trials": 1}),
    ("cmos", {"anchor": "reference", "max_trials": 8, "practice_trials": 1}),
]
_STUDY_LISTENERS = 18  # each of the six orders three times


def ensure_demos(context: Context) -> list[Experiment]:
    """Makes those that are not there yet. The study comes first."""
    demos = [e for e in lifecycle.list_all(context) if e.demo]
    present = {e.method.name: e for e in demos if not e.parts}
    plain = [present.get(name) or _create(context, name) for name in all_methods()]
    # Made last, so that the home page lists it at the top.
    return [next((e for e in demos if e.parts), None) or _create_study(context), *plain]


def open_demo(
    context: Context,
    folder: Path,
    name: str,
    method: str,
    design: Mapping[str, object],
    parts: Sequence[tuple[str, Mapping[str, object]]] = (),
) -> Experiment:
    """One that simulated listeners may join. `parts` are methods with settings. A failure leaves nothing."""
    experiment = lifecycle.create(context, name, method, design, demo=True)
    try:
        for part in parts:
            lifecycle.add_part(context, experiment.id, *part)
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
    _simulate(context, experiment, _LISTENERS_HEARING_ONCE if method.hides_text else _LISTENERS)
    return experiment


def _create_study(context: Context) -> Experiment:
    with as_file(files(__package__) / "audio" / all_methods()["mos"].demo_audio) as folder:
        study = open_demo(context, folder, "Demo: A study of three parts", "mos", _STUDY, _STUDY_PARTS)
    _simulate(context, study, _STUDY_LISTENERS)
    return study


def _simulate(context: Context, experiment: Experiment, listeners: int) -> None:
    rng, truth = Random(1), [CLOSENESS[experiment.method.demo_audio]]
    for number in range(listeners):
        simulate_listener(context, experiment, truth, rng, careless=number == 0)
