"""The rules of a study: what its parts take from it, and which tests can stand together."""

from collections import Counter
from dataclasses import replace

from earmark.errors import BadInput
from earmark.services.core.records import Experiment, Setup

MAX_TESTS = 10  # in one study, with its own


def aligned(setup: Setup) -> Setup:
    """Each part holds a copy of what its study decides, so that it can be loaded and run like any test."""
    study = setup.experiment
    if not study.parts:
        return setup
    shared = {name: getattr(study.design, name) for name in study.design.shared_settings()}
    parts = tuple(
        replace(
            part,
            design=part.design.model_copy(update=shared),
            study_id=study.id,
            owner_id=study.owner_id,
            state=study.state,
            demo=study.demo,
            reference=study.reference,
            playback=study.playback,
            round=study.round,
            additions=study.additions,
        )
        for part in study.parts
    )
    return replace(setup, experiment=replace(study, parts=parts))


def require_compatible(study: Experiment) -> None:
    if not study.parts:
        return
    if len(study.tests) > MAX_TESTS:
        raise BadInput(f"a study can have up to {MAX_TESTS} tests")
    for test in study.tests:
        if test.method.hides_text and (test is not study or study.design.order != "fixed"):
            raise BadInput(
                f"listeners must not have heard the sentences of a {test.method.name} test before, so it can "
                "only be the first test of a study whose order is fixed"
            )
    counts = Counter(name.casefold() for test in study.tests for name in _names(test))
    if twice := [name for test in study.tests for name in _names(test) if counts[name.casefold()] > 1]:
        raise BadInput(f"two tests of this study would be called {twice[0]!r}; give the part another name")


def _names(test: Experiment) -> set[str]:
    return {test.test_name, *test.measures([asked.name for asked in test.method.asked(test.design)])}
