"""The settings form, worked out from a method's settings so that a new method needs no form of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from earmark.messages import catalogue
from earmark.methods.grouping import group_by
from earmark.services.core.records import Setup, all_settings
from earmark.services.experiments.settings import settings_model

_LONGEST_LINE = 200
# The schema cannot say that these hold systems, or come from a file.
_SPECIAL_KINDS = {
    "reference": "system",
    "anchor": "system",
    "groups": "per-system",
    "steps": "per-system",
    "texts": "texts",
}

Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Control:
    """How one value is entered: a setting, or a part of a record."""

    name: str
    label: str
    help: str
    kind: str  # choice, boolean, integer, number, line, text, list, one-or-list, pairs, records, or special
    schema: Schema
    default: Any
    may_be_empty: bool = False  # an empty list is stored as it is, and does not restore the default
    parts: Sequence["Control"] = ()  # of each record
    placeholder: str = ""
    suggestions: Sequence[str] = ()  # for the keys of pairs


@dataclass(frozen=True)
class Setting:
    control: Control
    value: Any
    always_settable: bool


@dataclass(frozen=True)
class Section:
    title: str
    settings: list[Setting]

    @property
    def changed(self) -> list[str]:
        return [entry.control.label for entry in self.settings if entry.value != entry.control.default]


def settings_form(setup: Setup) -> list[Section]:
    method, design = setup.experiment.method, setup.experiment.design
    model, values = settings_model(method.name), all_settings(design, setup.grid.texts, setup.systems)
    schema, late = model.model_json_schema(), model.late_settings()
    if method.hides_text:
        late.add("texts")
        del schema["properties"]["show_texts"]
    if setup.experiment.study_id:
        schema["properties"] = {
            name: own for name, own in schema["properties"].items() if not own["x-shared"]
        }
    elif not setup.parts:
        del schema["properties"]["order"]
    hints: dict[str, dict[str, Any]] = {
        "reference": {"placeholder": "The system called “reference”, if any"},
        "anchor": {"placeholder": "None: every pair is rated"},
        "question": {"placeholder": method.question(design)},
        "instructions": {"placeholder": method.instructions(design)},
        "messages": {"suggestions": list(catalogue("de"))},  # every catalogue has the same English keys
    }
    settings = [
        Setting(
            replace(
                control, kind=_SPECIAL_KINDS.get(control.name, control.kind), **hints.get(control.name, {})
            ),
            values[control.name],
            control.name in late,
        )
        for control in _controls(schema, schema["$defs"])
    ]
    sections = group_by(settings, lambda setting: schema["properties"][setting.control.name]["x-section"])
    return [Section(*section) for section in sections.items()]


def _controls(record: Schema, definitions: Schema) -> list[Control]:
    controls = []
    for name, described in record["properties"].items():
        options = [option for option in described.get("anyOf", [described]) if option.get("type") != "null"]
        schema, default = options[-1], described.get("default")
        inner = schema.get("items", {}).get("$ref", "").rpartition("/")[2]
        controls.append(
            Control(
                name,
                name.replace("_", " ").capitalize(),
                described.get("description", ""),
                "one-or-list" if options[1:] else "records" if inner else _kind(schema),
                schema,
                default,
                may_be_empty=bool(default) and not schema.get("minItems"),
                parts=_controls(definitions[inner], definitions) if inner else (),
            )
        )
    return controls


def _kind(schema: Schema) -> str:
    match schema:
        case {"enum": _}:
            return "choice"
        case {"type": "string"}:
            return "line" if schema.get("maxLength", 0) <= _LONGEST_LINE else "text"
        case {"type": "array"}:
            return "list"
        case {"type": "object"}:
            return "pairs"
    return str(schema["type"])
