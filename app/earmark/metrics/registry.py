"""Which metrics exist, and which of them a run computes."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points

from earmark.errors import BadInput
from earmark.metrics.base import Metric, Need
from earmark.metrics.options import Options
from earmark.plugins import discover

_PACKAGE = "earmark.metrics"  # also the group of the entry points
_FIRST = (
    "mcd",
    "ee",
    "ee_floor",
    "ee_excess",
    "ee_estimated",
    "lsd",
    "duration_ratio",
    "vuv_error",
    "f0_rmse",
    "f0_rmse_st",
    "f0_gross_error",
    "f0_corr",
)
_NOT_METRICS = {"system", "utterance", "group", "alignment", "events", "signature", "note"}
_GIVEN_BY: dict[Need, str] = {
    "events": "pitch events: give --labels a file or folder, or `auto`",
    "inversion": "a model: give --inversion",
    "ema": "a model and the reference's measured EMA: give --inversion and --ema",
}

log = logging.getLogger("earmark")


@cache
def all_metrics() -> dict[str, Metric]:
    """By name, in the order of the table's columns."""
    own: list[Metric] = discover(f"{_PACKAGE}.reference", "METRIC")
    own += [metric for several in discover(f"{_PACKAGE}.reference", "METRICS") for metric in several]
    order = [*_FIRST, *(metric.name for metric in own)]
    own.sort(key=lambda metric: ("events" in metric.needs, order.index(metric.name.removesuffix("_events"))))
    metrics = {metric.name: metric for metric in own}
    for source, metric in _plugged_in():
        if metric.name in {*metrics, *_NOT_METRICS} or not re.fullmatch(r"[a-z][a-z0-9_]*", metric.name):
            log.warning("%s is left out: its name must be new, and of a-z, 0-9 and _", source)
        else:
            metrics[metric.name] = metric
    return metrics


@cache
def presets() -> dict[str, dict[str, Metric]]:
    """Each preset's own definitions, by column."""
    found = discover(f"{_PACKAGE}.presets", "METRICS")
    return {metrics[0].variant: {metric.name: metric for metric in metrics} for metrics in found}


def choose_metrics(
    names: str | Iterable[str] | None = None,
    options: Options = Options(),  # noqa: B008
    *,
    available: Collection[Need] = ("audio", "cepstra", "f0"),
) -> list[Metric]:
    """Without `names`: a preset's own metrics, or all that the input allows."""
    if options.preset is not None and options.preset not in presets():
        raise BadInput(f"there is no preset {options.preset!r}; choose from {', '.join(presets())}")
    own = presets().get(options.preset or "", {})
    known = all_metrics() | own
    if names is None:
        at_hand = {*available, *options.offers}
        if "ema" in at_hand:  # measured movements supersede the mere estimates
            at_hand.remove("inversion")
        return list(own.values()) or [metric for metric in known.values() if at_hand.issuperset(metric.needs)]
    wanted = [name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    for name in wanted or [""]:
        if name not in known:
            raise BadInput(f"there is no metric {name!r}; choose from {', '.join(known)}")
        for need, advice in _GIVEN_BY.items():
            if need in known[name].needs and need not in options.offers:
                raise BadInput(f"{name} needs {advice}")
    together = (other for name in wanted for other in known[name].comes_with or [name])
    return [known[name] for name in dict.fromkeys(together)]


def _plugged_in() -> Iterator[tuple[str, Metric]]:
    for entry in sorted(entry_points(group=_PACKAGE), key=lambda entry: entry.name):
        source = f"The metric {entry.name} ({entry.value})"
        try:
            metric = entry.load()
        except Exception as error:  # another package's fault must not stop the rest
            log.warning("%s is left out: %r", source, error)
            continue
        if isinstance(metric, Metric):
            yield source, metric
        else:
            log.warning("%s is left out: it is no earmark.metrics.Metric", source)
