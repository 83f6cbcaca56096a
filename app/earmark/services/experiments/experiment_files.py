"""Reading and writing experiment files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from earmark.errors import BadInput, EarmarkError, Fault, explain_validation, validation_faults
from earmark.formats.corpus.audio_map import AudioMap
from earmark.formats.corpus.records import Utterance
from earmark.formats.experiment.documents import Document, KeyPath, write_yaml
from earmark.formats.experiment.yaml_slips import QUOTE_IT
from earmark.formats.names import clean_name, natural_key
from earmark.methods import all_methods, find_method
from earmark.methods.base import Method
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment, Setup, all_settings
from earmark.services.core.score_settings import ScoreSettings
from earmark.services.experiments import lifecycle, utterances
from earmark.services.experiments.experiment_schema import FILE_KEYS, file_model
from earmark.services.experiments.settings import STUDY_SETTINGS, require_wording, settings_model


@dataclass(frozen=True)
class ExperimentFile:
    """One that is valid, as far as can be told without its audio."""

    document: Document
    name: str | None
    method: Method[Any]
    audio: str | list[str] | AudioMap | None
    utterances: str | dict[str, Utterance] | None  # a table's path, or its rows
    texts_path: str | None
    settings: dict[str, Any]  # only those in the file, in its order
    scoring: dict[str, Any]
    notes: Sequence[str] = ()  # on its conversion from webMUSHRA
    parts: Sequence["ExperimentFile"] = ()  # each with only a method, a name and settings


def read_experiment_file(document: Document) -> ExperimentFile:
    if not isinstance(named := document.values.get("method"), str):
        raise document.error(("method",), f"give the method, one of {', '.join(all_methods())}")
    try:
        method = find_method(named)
    except BadInput as error:
        raise document.error(("method",), str(error)) from error
    values: dict[str, Any] = _without_empty(document.values) | {"method": method.name}
    if "metrics" in values and isinstance(values.setdefault("scoring", {}), dict):
        values["scoring"] = values["scoring"] | {"metrics": values.pop("metrics")}
    if isinstance(values.get("scoring"), dict):
        values["scoring"] = _without_empty(values["scoring"])

    def check(tried: Mapping[str, Any]) -> dict[str, Any]:
        parsed = file_model(method.name).model_validate({**tried, "method": method.name})
        method.asked(parsed)
        require_wording(parsed)
        return parsed.model_dump(exclude_unset=True)

    try:
        parsed = check(values)
    except (ValidationError, BadInput) as error:
        faults = validation_faults(error.errors()) if isinstance(error, ValidationError) else []
        if any(fault.path for fault in faults):
            raise document.refusal([_with_advice(fault, method) for fault in faults]) from error
        raise document.error(culprit(values, check), _message(error)) from error
    settings = {key: parsed[key] for key in values if key not in FILE_KEYS}
    texts_path = settings.pop("texts") if isinstance(settings.get("texts"), str) else None
    scoring = parsed.get("scoring", {})
    try:
        ScoreSettings(**scoring).check()
    except BadInput as error:
        path = culprit(scoring, lambda tried: ScoreSettings(**tried).check())
        raise document.error(("scoring", *path), str(error)) from error
    table = parsed.get("utterances")
    if isinstance(table, dict):
        table = {name: utterances.from_cells(name, cells) for name, cells in table.items()} or None
    name, audio = parsed.get("name"), parsed.get("audio")
    parts = [_read_part(document.within(("parts", at))) for at in range(len(parsed.get("parts", ())))]
    return ExperimentFile(document, name, method, audio, table, texts_path, settings, scoring, parts=parts)


def _read_part(document: Document) -> ExperimentFile:
    of_study = {*FILE_KEYS, *STUDY_SETTINGS} - {"name", "method"}
    if misplaced := [key for key in document.values if key in of_study]:
        cause = "this holds for the whole study; move it out of `parts`, to the top of the file"
        raise document.refusal([Fault((key,), cause) for key in misplaced])
    return read_experiment_file(document)


def culprit(settings: Mapping[str, Any], check: Callable[[Mapping[str, Any]], object]) -> KeyPath:
    """Which setting, or which item of it, makes `check` fail: found by leaving each out in turn."""

    def outcome(tried: Mapping[str, Any]) -> str:
        try:
            check(tried)
        except (EarmarkError, ValidationError) as error:
            return _message(error)
        return ""

    if not (fault := outcome(settings)):
        return ()
    without = {key: outcome({k: value for k, value in settings.items() if k != key}) for key in settings}
    curing = [key for key in settings if not without[key]]
    changing = [key for key in settings if without[key] != fault]
    if not curing and len(changing) != 1:
        return ()
    key = (curing or changing)[-1]
    items = settings[key] if isinstance(settings[key], list) else []
    failing = (at for at in range(len(items)) if outcome({**settings, key: items[: at + 1]}) == fault)
    return next(((key, at) for at in failing), (key,))


def describe(context: Context, experiment_id: str) -> str:
    """The experiment as a file. Defaults are written out, so that it does not depend on them.

    A part has its study's file.
    """
    setup = lifecycle.get_setup(context, lifecycle.get_home(context, experiment_id).id)
    experiment = setup.experiment
    properties = settings_model(experiment.method.name).model_json_schema()["properties"]
    sections: dict[str, dict[str, Any]] = {}
    for name, value in all_settings(experiment.design, setup.grid.texts, setup.systems).items():
        if value is not None:
            sections.setdefault(properties[name]["x-section"], {})[name] = value
    blocks: dict[str, Mapping[str, Any]] = {
        "An Earmark experiment: earmark create FILE": {
            "name": experiment.name,
            "method": experiment.method.name,
        },
        "Where the audio is, relative to this file": {"audio": _where_audio_was(setup)},
        **_utterances_block(setup),
        **sections,
        "Objective scores": {"scoring": experiment.scoring.model_dump(exclude_none=True)},
    }
    if experiment.parts:
        blocks["Further tests behind the same link"] = {"parts": [*map(_described_part, experiment.parts)]}
    return "\n".join(f"# {heading}\n{write_yaml(values)}" for heading, values in blocks.items())


def _described_part(part: Experiment) -> dict[str, Any]:
    own = part.design.model_dump(exclude=part.design.shared_settings())
    return {"name": part.name, "method": part.method.name} | _without_empty(own)


def _utterances_block(setup: Setup) -> dict[str, Mapping[str, Any]]:
    """Without the texts, which are among the settings."""
    rows = utterances.cells(setup)
    for row in rows.values():
        row.pop("text", None)
    if not (rows := {name: row for name, row in rows.items() if row}):
        return {}
    return {"What is known of each utterance; prompts are relative to this file": {"utterances": rows}}


def _where_audio_was(setup: Setup) -> str | AudioMap:
    """The folder that it came in; or each path, if they were not SYSTEM/UTTERANCE.wav or are yet to come."""
    if not (clips := setup.stimuli):
        return setup.experiment.audio_map or "audio"
    paths: AudioMap = {}
    folders: set[PurePosixPath | None] = set()
    for clip in sorted(clips, key=lambda clip: (natural_key(clip.system), natural_key(clip.utterance))):
        path = PurePosixPath(clip.filename)
        if not path.parent.name and clean_name(path.stem) == clip.utterance:  # it was uploaded alone
            path = clip.system / path
        paths.setdefault(clip.system, {})[clip.utterance] = str(path)
        in_layout = (clean_name(path.parent.name), clean_name(path.stem)) == (clip.system, clip.utterance)
        folders.add(path.parent.parent if in_layout else None)
    if None in folders or len(folders) > 1:
        return paths
    return next((str(folder) for folder in folders if folder and folder.name), "audio")


def _message(error: Exception) -> str:
    return explain_validation(error.errors()) if isinstance(error, ValidationError) else str(error)


def _without_empty(values: Mapping[str, Any]) -> dict[str, Any]:
    """A key without a value keeps its default."""
    return {key: value for key, value in values.items() if value is not None}


def _with_advice(fault: Fault, method: Method[Any]) -> Fault:
    advice = ""
    if fault.not_text:
        advice = f"; if it has a colon or brackets, {QUOTE_IT}"
    elif fault.unknown_setting and fault.path[:-1] in {(), ("scoring",)}:
        key, model = str(fault.path[-1]), ScoreSettings if fault.path[1:] else file_model(method.name)
        if owners := [name for name in all_methods() if key in settings_model(name).model_fields]:
            advice = "" if method.name in owners else f"; it is one of {', '.join(owners)}"
        elif key in ScoreSettings.model_fields:
            advice = "; it goes under scoring"
        elif close := get_close_matches(key.lower(), model.model_fields, n=1):
            advice = f"; did you mean {close[0]}?"
    return Fault(fault.path, fault.cause + advice)
