"""Objective metrics, one file each. Importing this package loads no native speech library."""

from collections.abc import Iterable
from functools import cache

from earmark.errors import BadInput
from earmark.metrics.base import Metric
from earmark.plugins import discover


@cache
def all_metrics() -> dict[str, Metric]:
    """By name, in the order of the table's columns: the F0 family last."""
    found: list[Metric] = discover(__name__, "METRIC")
    ordered = sorted(found, key=lambda m: (m.name.startswith("f0_"), m.name != "f0_rmse", m.name))
    return {metric.name: metric for metric in ordered}


def choose_metrics(names: str | Iterable[str] | None) -> list[Metric]:
    known = all_metrics()
    if names is None:
        return list(known.values())
    wanted = [name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    for name in wanted:
        if name not in known:
            raise BadInput(f"there is no metric {name!r}; choose from {', '.join(known)}")
    return [known[name] for name in dict.fromkeys(wanted)]
