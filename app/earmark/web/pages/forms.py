"""The settings form, worked out from a method's settings so that a new method needs no form of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from earmark.messages import catalogue
from earmark.methods.grouping import group_by
from earmark.services.core.records import Experiment

_LONGEST_LINE = 200
# The schema cannot say that these hold systems, or come from a file.
_OWN_KINDS = {"reference": "system", "groups": "per-system", "texts": "prompts"}

Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Control:
    """How one value is entered: a setting, or a part of a record."""

    name: str
    label: str
    help: str
    kind: str  # choice, boolean, integer, number, line, text, list, one-or-list, pairs, records, or its own
    schema: Schema
    default: Any
    may_be_empty: bool = False  # an empty list is a value, and not a wish for the default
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
        return [own.control.label for own in self.settings if own.value != own.control.default]


def settings_form(experiment: Experiment) -> list[Section]:
    method, design = experiment.method, experiment.design
    schema, values, late = design.model_json_schema(), design.model_dump(), method.late_settings()
    hints: dict[str, dict[str, Any]] = {
        "question": {"placeholder": method.question(design)},
        "instructions": {"placeholder": method.instructions(design)},
        "messages": {"suggestions": list(catalogue("de"))},  # every catalogue has the same English keys
    }
    settings = [
        Setting(
            replace(own, kind=_OWN_KINDS.get(own.name, own.kind), **hints.get(own.name, {})),
            values[own.name],
            own.name in late,
        )
        for own in _controls(schema, schema["$defs"])
    ]
    sections = group_by(settings, lambda own: schema["properties"][own.control.name]["x-section"])
    return [Section(title, own) for title, own in sections.items()]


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
