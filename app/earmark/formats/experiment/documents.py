"""YAML whose values stay text, and remember their lines."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from earmark.errors import BadInput, Fault, TooLarge
from earmark.formats.experiment.yaml_slips import QUOTE_IT, Slip, explain
from earmark.formats.tables.sheets import File
from earmark.formats.text import check_size, decode_text

MAX_DOCUMENT_BYTES = 16 * 2**20
SUFFIXES = frozenset({".yaml", ".yml", ".json"})
_MOST_VALUES, _DEEPEST, _MOST_NAMED = 200_000, 30, 10
_NULLS = {"", "~", "null", "Null", "NULL"}
# JSON escapes a character such as an emoji in two halves, which YAML does not take.
_HALVES = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.I)

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Document:
    name: str
    values: Mapping[str, Any]  # of text, None, lists and dicts
    lines: Mapping[KeyPath, int] = field(default_factory=dict)

    def line(self, path: KeyPath) -> int | None:
        """The line of this value, or of the nearest one that holds it."""
        holders = (path[:end] for end in range(len(path), -1, -1))
        return next((self.lines[holder] for holder in holders if holder in self.lines), None)

    def locate(self, path: KeyPath, message: str) -> str:
        if (line := self.line(path)) == 0 or not self.name:
            return message
        return f"{self.name}, line {line}: {message}" if line else f"{self.name}: {message}"

    def error(self, path: KeyPath, message: str) -> BadInput:
        return BadInput(self.locate(path, message))

    def refusal(self, faults: list[Fault]) -> BadInput:
        """Names several faults at once, from the top of the file down."""
        ordered = sorted(faults, key=lambda fault: self.line(fault.path) or 0)
        return BadInput("\n".join(self.locate(fault.path, str(fault)) for fault in ordered[:_MOST_NAMED]))

    def within(self, path: KeyPath) -> "Document":
        """The map at this path, with its lines."""
        values: Any = self.values
        for key in path:
            values = values[key]
        lines = {own[len(path) :]: line for own, line in self.lines.items() if own[: len(path)] == path}
        return Document(self.name, values, {(): self.line(path) or 0} | lines)

    def overridden(self, changes: Mapping[str, Any]) -> "Document":
        """Errors in the changed values get no line number, since they do not come from the file."""
        kept = {path: line for path, line in self.lines.items() if path[0] not in changes}
        return Document(self.name, {**self.values, **changes}, kept | {(key,): 0 for key in changes})


def read_document(file: File) -> Document:
    check_size(len(file.data), file.name, most_bytes=MAX_DOCUMENT_BYTES, kind="YAML file")
    text = decode_text(file.data, file.name)
    if text.lstrip().startswith("{"):
        text = _HALVES.sub(lambda halves: json.loads(f'"{halves[0]}"'), text)
    try:
        return _parse(file.name, text)
    except Slip as slip:
        raise BadInput(f"{file.name}, {explain(slip, text, _values_in)}") from slip


def _parse(name: str, text: str) -> Document:
    try:
        return _Reader(name, yaml.parse(text, Loader=yaml.CBaseLoader)).document()
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark
        line = error.problem_mark.line
        if error.context_mark and not _is_block(error, text[error.context_mark.index :][:1]):
            began = error.context_mark.line
            raise Slip(
                f"not YAML ({error.problem} {error.context} of line {began + 1})", line, began
            ) from error
        raise Slip(f"not YAML ({error.problem})", line) from error
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise BadInput(f"{name}, line {line}: a control character, which YAML forbids") from error


def _is_block(error: yaml.MarkedYAMLError, first_character: str) -> bool:
    """Whether the unreadable part is an indented block, whose start may lie far above the mistake."""
    if isinstance(error, yaml.parser.ParserError):
        return first_character not in "[{"
    return first_character in "|>"


def _values_in(text: str) -> Mapping[str, Any]:
    try:
        return _parse("", text).values
    except BadInput as error:
        raise Slip(str(error), 0) from error


def write_yaml(values: Mapping[str, Any]) -> str:
    return yaml.dump(dict(values), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)


class _Reader:
    """Works on events, so that it can stop at the limits. yaml.compose first builds every node of a file."""

    def __init__(self, name: str, events: Iterator[yaml.Event]) -> None:
        self._name, self._events = name, events
        self._lines: dict[KeyPath, int] = {}
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each with its count and length
        self._count = self._length = 0

    def document(self) -> Document:
        top = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if top is not None and getattr(event, "value", None) != "":
                    raise self._error(event, "a second document starts here; keep one a file")
                top = self._value(event, ()) or top
        if not isinstance(top, dict):
            raise BadInput(f"{self._name}: expected lines of `key: value`")
        return Document(self._name, top, self._lines)

    def _value(self, event: Any, path: KeyPath) -> Any:
        if len(path) > _DEEPEST:
            raise self._error(event, f"nested more than {_DEEPEST} levels deep")
        if isinstance(event, yaml.AliasEvent):
            if (anchored := self._anchors.get(str(event.anchor))) is None:
                raise self._error(
                    event, f"*{event.anchor} refers to nothing above it; if it is text, {QUOTE_IT}"
                )
            self._count_towards_limits(event, *anchored[1:])
            return anchored[0]
        if event.tag not in {None, "tag:yaml.org,2002:str"}:
            raise self._error(event, f"tags such as {event.tag} are not read; if it is text, {QUOTE_IT}")
        count, length = self._count, self._length
        self._count_towards_limits(event, 1, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if event.value in _NULLS and not (event.style or event.tag) else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._entry(item, item, (*path, at)) for at, item in enumerate(self._inside())]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - count, self._length - length
        return value

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._inside():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, f"a key must be plain text; if this is a value, {QUOTE_IT}")
            if key.value in mapping:
                twice = f"{key.value} is given twice, first on line {self._lines[*path, key.value]}"
                raise self._error(key, twice)
            self._count_towards_limits(key, 0, len(key.value))
            mapping[key.value] = self._entry(key, next(self._events), (*path, key.value))
        if not isinstance(mapping.get("<<"), dict):
            return mapping
        return {**mapping.pop("<<"), **mapping}

    def _entry(self, start: Any, event: yaml.Event, path: KeyPath) -> Any:
        self._lines[path] = start.start_mark.line + 1
        return self._value(event, path)

    def _inside(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _count_towards_limits(self, event: yaml.Event, count: int, length: int) -> None:
        self._count += count
        self._length += length
        if self._count > _MOST_VALUES or self._length > MAX_DOCUMENT_BYTES:
            limit = (
                f"{_MOST_VALUES:,} values or {MAX_DOCUMENT_BYTES // 2**20} MB, with its aliases written out"
            )
            raise TooLarge(str(self._error(event, f"more than the limit of {limit}")))

    def _error(self, event: Any, cause: str) -> BadInput:
        return BadInput(f"{self._name}, line {event.start_mark.line + 1}: {cause}")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)  # indent lists under their key, as people write them


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # Only double quotes keep odd line breaks and control characters as they are.
    style = '"' if not text.replace("\n", "").isprintable() else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
