"""The settings form, worked out from a method's settings so that a new method needs no form of its own."""

from dataclasses import dataclass
from typing import Any

from earmark.services.records import Experiment

_LONGEST_LINE = 200


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    help: str
    kind: str  # system, choice, boolean, integer, line, text, list, records or per-system
    value: Any
    schema: dict[str, Any]
    placeholder: str
    always_settable: bool


def settings_form(experiment: Experiment) -> list[FormField]:
    method, design = experiment.method, experiment.design
    whole = design.model_json_schema()
    placeholders = {"question": method.question(design), "instructions": method.instructions(design)}
    fields = []
    for name, value in design.model_dump().items():
        described = whole["properties"][name]
        schema = described.get("anyOf", [described])[0]
        kind = "system" if name == "reference" else _kind(schema)
        if kind == "records":
            schema = whole["$defs"][schema["items"]["$ref"].rpartition("/")[2]]
        label, about = name.replace("_", " ").capitalize(), described["description"]
        fields.append(
            FormField(
                name,
                label,
                about,
                kind,
                value,
                schema,
                placeholders.get(name, ""),
                name in method.late_settings(),
            )
        )
    return fields


def _kind(schema: dict[str, Any]) -> str:
    match schema:
        case {"enum": _}:
            return "choice"
        case {"type": "string", "maxLength": length}:
            return "line" if length <= _LONGEST_LINE else "text"
        case {"type": "array", "items": {"$ref": _}}:
            return "records"
        case {"type": "array"}:
            return "list"
        case {"type": "object"}:
            return "per-system"
    return str(schema["type"])
