"""Test methods, one file each. A module of this package that defines `METHOD` is a method."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from earmark.errors import BadInput
from earmark.methods.base import Method
from earmark.plugins import discover


@cache
def all_methods() -> dict[str, Method[Any]]:
    """By name, the plainest first."""
    found = sorted(
        discover(__name__, "METHOD"), key=lambda method: (len(method.telling_columns), method.name)
    )
    return {method.name: method for method in found}


def find_method(name: str) -> Method[Any]:
    if (method := all_methods().get(name.strip().lower())) is None:
        raise BadInput(f"there is no method {name!r}; choose from {', '.join(all_methods())}")
    return method


def method_for_columns(columns: Sequence[str]) -> Method[Any]:
    """The most particular method that the columns of a ratings table allow."""
    fitting = [method for method in all_methods().values() if set(method.telling_columns) <= set(columns)]
    return max(fitting, key=lambda method: len(method.telling_columns))
