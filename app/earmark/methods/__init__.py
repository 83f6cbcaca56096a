"""Test methods, one file each. A module of this package that defines `METHOD` is a method."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from earmark.errors import BadInput
from earmark.methods.analysis import Analysis
from earmark.methods.base import Method
from earmark.plugins import discover

A = TypeVar("A", bound=Analysis)


@cache
def all_analyses() -> dict[str, Analysis]:
    """By name, the plainest first."""
    found = sorted(
        discover(__name__, "METHOD"), key=lambda method: (len(method.telling_columns), method.name)
    )
    return {method.name: method for method in found}


def all_methods() -> dict[str, Method[Any]]:
    return {name: method for name, method in all_analyses().items() if isinstance(method, Method)}


def find_analysis(name: str) -> Analysis:
    return _find(name, all_analyses(), "")


def find_method(name: str) -> Method[Any]:
    return _find(name, all_methods(), " with a rating page" * (name.strip().lower() in all_analyses()))


def _find(name: str, known: Mapping[str, A], kind: str) -> A:
    if (method := known.get(name.strip().lower())) is None:
        raise BadInput(f"there is no method {name!r}{kind}; choose from {', '.join(known)}")
    return method


def analysis_for_columns(columns: Sequence[str]) -> Analysis:
    """The most particular method that the columns of a ratings table allow. Plain numbers are `mos`."""
    fitting = [
        own for own in all_analyses().values() if own.telling_columns and {*own.telling_columns} <= {*columns}
    ]
    return max(fitting, key=lambda own: len(own.telling_columns), default=all_analyses()["mos"])
