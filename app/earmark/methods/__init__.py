"""Test methods, one file each. A module of this package that defines `METHOD` is a method."""

from functools import cache
from typing import Any

from earmark.errors import BadInput
from earmark.formats.tables.table import Table, some_of
from earmark.methods.base import Method
from earmark.plugins import discover

_USUAL = "mos"


@cache
def all_methods() -> dict[str, Method[Any]]:
    """By name: mos first, then those whose ratings have the fewest special columns."""
    found = sorted(
        discover(__name__, "METHOD"),
        key=lambda method: (method.name != _USUAL, len(method.telling_columns), method.name),
    )
    return {method.name: method for method in found}


def find_method(name: str) -> Method[Any]:
    if (method := all_methods().get(name.strip().lower())) is None:
        raise BadInput(f"there is no method {name!r}; choose from {', '.join(all_methods())}")
    return method


def method_of(table: Table) -> Method[Any]:
    """The method that a table of ratings names, or else the one with the most special columns in it."""
    if named := table.values("test_method"):
        if len(named) > 1 or named[0].lower() not in all_methods():
            raise BadInput(
                f"{table.source}: test_method is {some_of(named)}, and must be one of "
                f"{', '.join(all_methods())} throughout; give --method, or choose rows with --where"
            )
        return find_method(named[0])
    fitting = [method for method in all_methods().values() if method.recognises(table)]
    return max(fitting, key=lambda method: len(method.telling_columns), default=all_methods()[_USUAL])
