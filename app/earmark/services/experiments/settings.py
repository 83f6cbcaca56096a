"""An experiment's settings as users give them: the method's design, and texts, groups and steps."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, create_model

from earmark.errors import BadInput, validated
from earmark.formats.corpus.records import System, Utterance
from earmark.methods import find_method
from earmark.methods.running.design import WORDS, Design, Line, Sentence, setting
from earmark.services.core.queries import study_only
from earmark.services.core.records import Experiment, Setup
from earmark.services.core.score_settings import ScoreSettings

MAX_UTTERANCES = 100_000
Step = Annotated[int, Field(ge=0, le=10**15)]
R = TypeVar("R", Utterance, System)

# These settings fill the records of the systems and utterances. They are not stored with the design.
_RECORD_SETTINGS: dict[str, Any] = {
    "groups": (
        dict[Line, Line],
        setting({}, "Systems' groups, to split the correlations.", late=True, shared=True),
    ),
    "steps": (
        dict[Line, Step],
        setting({}, "Training steps of systems that are checkpoints.", late=True, shared=True),
    ),
    "texts": (
        dict[Line, Sentence],
        setting({}, "Each utterance's text.", WORDS, shared=True, max_length=MAX_UTTERANCES),
    ),
}
STUDY_SETTINGS = frozenset({*Design.shared_settings(), *_RECORD_SETTINGS, "metrics"})  # a part has none


class _Name(BaseModel):
    name: Line


@cache
def settings_model(method: str) -> type[Design]:
    design: type[Design] = find_method(method).design
    return create_model(design.__name__, __base__=design, __doc__=design.__doc__, **_RECORD_SETTINGS)


def with_settings(setup: Setup, changes: Mapping[str, Any]) -> Setup:
    """`changes` may also hold `name`, and the scoring's `metrics`. None restores a setting's default."""
    experiment, method = setup.experiment, setup.experiment.method
    wanted = {"name": experiment.name, **experiment.design.model_dump(), **changes}
    if "metrics" in wanted:
        experiment = replace(
            experiment, scoring=changed_scoring(experiment, {"metrics": wanted.pop("metrics")})
        )
    if "texts" in changes and changes.get("show_texts") is None and not method.hides_text:
        wanted["show_texts"] = bool(changes["texts"])
    name = validated(_Name, {"name": wanted.pop("name")}).name
    values = validated(settings_model(method.name), wanted).model_dump()
    groups, steps, texts = (values.pop(key) for key in _RECORD_SETTINGS)
    design = method.design.model_validate(values)
    method.asked(design)  # raises for questions that this method cannot ask
    if (design.language, design.messages) != (experiment.design.language, experiment.design.messages):
        require_wording(design)
    systems, utterances = setup.systems, setup.utterances
    if "groups" in changes:
        systems = with_attribute(System, systems, "group", groups)
    if "steps" in changes:
        systems = with_attribute(System, systems, "step", steps)
    if "texts" in changes:
        utterances = with_attribute(Utterance, utterances, "text", texts)
    return Setup(replace(experiment, name=name, design=design), setup.clips, utterances, systems)


def with_part_settings(study: Experiment, part: Experiment, changes: Mapping[str, Any]) -> Experiment:
    """Returns the part. Refuses the settings that are the study's."""
    if refused := [name for name in changes if name in STUDY_SETTINGS]:
        raise study_only(study, f"set {', '.join(refused)}")
    return with_settings(Setup(part), changes).experiment


def changed_scoring(experiment: Experiment, changes: Mapping[str, Any]) -> ScoreSettings:
    scoring = validated(ScoreSettings, {**experiment.scoring.model_dump(), **changes})
    scoring.check()
    return scoring


def with_attribute(
    kind: type[R], records: Mapping[str, R], attribute: str, values: Mapping[str, Any]
) -> dict[str, R]:
    """Sets one attribute of all records, to None where `values` has none. Empty records are dropped."""
    updates: dict[str, Any] = {name: {attribute: values.get(name)} for name in {**records, **values}}
    changed = (replace(records.get(name) or kind(name), **update) for name, update in updates.items())
    return {record.name: record for record in changed if record != kind(record.name)}


def require_wording(design: Design) -> None:
    """Raises unless listeners get the pages in its language. Stored settings are not checked again."""
    catalogues = [file.name for file in files("earmark.messages").iterdir() if file.name.endswith(".json")]
    known = ["en", *sorted(name.removesuffix(".json") for name in catalogues)]
    if design.language.partition("-")[0] not in known and not design.messages:
        raise BadInput(
            f"language: there is no translation for {design.language!r}, so listeners would read English; "
            f"choose one of {', '.join(known)}, or give your own wording in messages"
        )
