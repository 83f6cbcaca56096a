"""Errors whose message is meant for the user."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T")
Model = TypeVar("Model", bound="BaseModel")


class EarmarkError(Exception):
    """A mistake that the user can put right. The message names the cause."""


class BadInput(EarmarkError):
    """A file, value or option that cannot be used."""


class TooLarge(BadInput):
    """Input past a documented limit."""


class Way(NamedTuple):
    """One way to read an input."""

    options: Mapping[str, str]  # that choose it, named as in Python
    meaning: str = ""


class Unclear(BadInput):
    """Input that allows several readings. The message is the question; `ways` are the possible answers."""

    def __init__(self, doubt: str, ways: Iterable[Way] = ()) -> None:
        super().__init__(doubt)
        self.ways = list(ways)


class NotFound(EarmarkError):
    """An experiment, link or trial that does not exist."""


class Conflict(EarmarkError):
    """A request that the present state does not allow."""


class Closed(EarmarkError):
    """A test that no longer takes answers."""


class NotSignedIn(EarmarkError):
    """Missing or wrong credentials."""


class Forbidden(EarmarkError):
    """A request that another site made with the experimenter's cookie."""


class TooOften(EarmarkError):
    """Too many attempts in a short time. Trying later will work."""


def or_refusal(action: Callable[..., T], *arguments: Any) -> T | EarmarkError:
    """Returns the error in place of raising it, so that one item of a batch does not fail the others."""
    try:
        return action(*arguments)
    except EarmarkError as refusal:
        return refusal


@contextmanager
def file_errors(path: object) -> Iterator[None]:
    """Turns an OSError into a BadInput that names the file, or `path` if the error names none."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{error.filename or path}: {error.strerror}") from error


@contextmanager
def naming_errors(name: str) -> Iterator[None]:
    """Puts `name` before the message of a BadInput, which keeps its kind."""
    try:
        yield
    except BadInput as error:
        raise type(error)(f"{name}: {error}") from error


def storage_cause(error: BaseException) -> str:
    """The first line of a database's or disk's error. The lines after it may quote users' data."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


class Undefined(Exception):
    """A figure has no value. The message is the reason shown in its place."""


@contextmanager
def undefined_as_bad_input(path: object) -> Iterator[None]:
    """For a command that cannot go on without the figure. The message names `path`."""
    try:
        yield
    except Undefined as reason:
        raise BadInput(f"{path}: {reason}") from reason


class Fault(NamedTuple):
    """One finding of a validation."""

    path: tuple[str | int, ...]  # keys, and places in lists
    cause: str
    unknown_setting: bool = False  # a key that is not a setting
    not_text: bool = False  # a number, list or other value where text is needed; not an empty value

    def __str__(self) -> str:
        where = ", ".join(f"item {part + 1}" if isinstance(part, int) else part for part in self.path)
        return f"{where}: {self.cause}" if where else self.cause


_PAIRS = "must be keys with values, not {value}"
_CAUSES = {
    "extra_forbidden": "there is no such setting here",
    "missing": "is required",
    "value_error": "{error}",
    "literal_error": "must be {expected}, not {value}",
    "greater_than": "must be more than {gt:.15g}, not {value}",
    "greater_than_equal": "must be at least {ge:.15g}, not {value}",
    "less_than_equal": "must be at most {le:.15g}, not {value}",
    "too_short": "needs {min_length} or more entries, not {actual_length}",
    "too_long": "takes at most {max_length} entries",
    "string_too_long": "is longer than {max_length} characters",
    "string_type": "must be text, not {value}",
    "list_type": "must be a list, not {value}",
    "dict_type": _PAIRS,
    "model_type": _PAIRS,
    **dict.fromkeys(["bool_type", "bool_parsing"], "must be true or false, not {value}"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "must be a whole number, not {value}"),
    **dict.fromkeys(["float_type", "float_parsing"], "must be a number such as 2 or 0.5, not {value}"),
}
_PATTERNS = {  # by how they start
    r"^[^\x00]": "must not hold a NUL character",
    r"^https?://": "must be a web address such as https://example.org/done, without spaces or accents",
    r"^[^\W_][\w-]": "must be one word of up to 60 letters, digits, _ and -",
    r"^[A-Za-z0-9][\w-]": "must be one word of up to 60 letters, digits, _ and -, starting with A-Z or 0-9",
    r"^[a-z]{2,3}": "must be a language code such as en or pt-BR",
}
# Pydantic's paths also name the branch of a union.
_BRANCH = re.compile(r"(function-\w+|list|dict)\[.*\]|constrained-\w+|\[key\]")


def validation_faults(errors: Iterable[Mapping[str, Any]]) -> list[Fault]:
    """Pydantic's findings in plain words."""
    found = [(_path(error), error) for error in errors]
    within = {path[:end] for path, _ in found for end in range(len(path))}
    particular = within | {path for path, error in found if not error["type"].endswith("_type")}
    faults: dict[tuple[str | int, ...], Fault] = {}
    for path, error in found:
        # Of a union's branches, report only the one that has the value's type.
        if not (error["type"].endswith("_type") and path in particular):
            unknown_setting = error["type"] == "extra_forbidden"
            not_text = error["type"] == "string_type" and error.get("input") is not None
            faults.setdefault(path, Fault(path, _cause(error), unknown_setting, not_text))
    return list(faults.values())


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """None stands for the default."""
    from pydantic import ValidationError  # slow to import, and scoring does not need it

    try:
        return model.model_validate({name: value for name, value in values.items() if value is not None})
    except ValidationError as error:
        raise BadInput(explain_validation(error.errors())) from error


def explain_validation(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings as one line."""
    return "; ".join(map(str, validation_faults(errors)))


def _path(error: Mapping[str, Any]) -> tuple[str | int, ...]:
    if error["type"] == "json_invalid":  # its location is a character's position, not a key
        return ()
    location = error["loc"]
    if len(location) > 1 and location[0] in {"body", "query", "path"}:
        location = location[1:]
    return tuple(part for part in location if not _BRANCH.fullmatch(str(part)))


def _cause(error: Mapping[str, Any]) -> str:
    kind, details, value = error["type"], error.get("ctx", {}), error.get("input")
    if kind == "string_pattern_mismatch":
        known = (words for start, words in _PATTERNS.items() if details["pattern"].startswith(start))
        return next(known, "is not in the form that is needed")
    if kind == "string_too_short" and details["min_length"] == 1:
        return "must not be empty"
    if kind not in _CAUSES:
        return str(error["msg"]).replace("Input should", "must")
    shapes = {dict: "keys with values", list: "a list", type(None): "empty"}
    return _CAUSES[kind].format(value=shapes.get(type(value)) or f"{value!r:.40}", **details)
