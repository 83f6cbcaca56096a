"""Checks on rows from an archive. SQLite lets any column hold anything."""

import json
import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from earmark.errors import BadInput, explain_validation
from earmark.storage.copying import batches

_MOST_TEXT = 100_000
_MOST_KEY_BYTES = 2600  # what fits in an index of PostgreSQL
_INDEXED = (sa.PrimaryKeyConstraint, sa.UniqueConstraint, sa.Index)
_MOST_INTEGER = 2**30  # counters must have room to rise


@contextmanager
def readable_rows() -> Iterator[None]:
    """Turns what a malformed value raises, on being read or stored, into BadInput."""
    try:
        yield
    except ValidationError as error:
        raise BadInput(f"its database is damaged ({explain_validation(error.errors()):.300})") from error
    except sa.exc.StatementError as error:
        if isinstance(error, sa.exc.OperationalError | sa.exc.ProgrammingError):
            raise  # the disk's fault, or the server's
        raise BadInput(f"its database is damaged ({error.orig!s:.300})") from error
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        zlib.error,
    ) as error:
        raise BadInput(f"its database is damaged ({error!s:.300})") from error


def check_types(connection: sa.Connection, table: sa.Table) -> None:
    """Every value is of its column's type, and both databases can store it."""
    checks = {column.name: check for column in table.c if (check := _check_for(column))}
    indexes = [index for index in (*table.constraints, *table.indexes) if isinstance(index, _INDEXED)]
    keys = {
        column.name for index in indexes for column in index.columns if isinstance(column.type, sa.String)
    }
    try:
        for batch in batches(connection, table):
            for row in batch:
                for name, fits in checks.items():
                    if row[name] is not None and not fits(row[name]):
                        raise ValueError(f"{table.name}.{name} cannot be {row[name]!r:.40}")
                if sum(len(str(row[key]).encode()) for key in keys) > _MOST_KEY_BYTES:
                    raise ValueError(f"a name in {table.name} is too long")
    except sa.exc.OperationalError as error:  # text that is not UTF-8
        raise ValueError(f"{table.name} cannot be read") from error


def _check_for(column: sa.Column[Any]) -> Callable[[Any], bool] | None:
    """Times and booleans are checked by being read."""
    if isinstance(column.type, sa.Integer):
        is_wide = isinstance(column.type, sa.BigInteger)  # ids and training steps
        return lambda value: type(value) is int and (is_wide or abs(value) < _MOST_INTEGER)
    if isinstance(column.type, sa.Float):
        return lambda value: isinstance(value, int | float) and math.isfinite(value)
    if isinstance(column.type, sa.String):
        return lambda value: isinstance(value, str) and len(value) <= _MOST_TEXT and "\0" not in value
    return _is_storable_json if isinstance(column.type, sa.JSON) else None


_strict_json = json.JSONEncoder(allow_nan=False, ensure_ascii=False).encode


def _is_storable_json(value: Any) -> bool:
    try:
        _strict_json(value).encode()
    except ValueError:
        return False
    return True
