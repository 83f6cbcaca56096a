"""The `signature` cell of a row of scores: each metric's version, then the settings that they share."""

from collections.abc import Iterable

from earmark.metrics.reference import mcd
from earmark.metrics.registry import all_metrics, presets


def join_signatures(signatures: Iterable[str]) -> str:
    parts = [signature.split("|") for signature in signatures]
    versions = "+".join(f"{name}:{version}" for name, version, *_ in parts)
    return "|".join([versions, *dict.fromkeys(setting for part in parts for setting in part[2:])])


def signatures_in(cell: str) -> dict[str, str]:
    """Each metric's own signature, by its name. Empty for another tool's text."""
    versions, *settings = cell.split("|")
    ready = mcd.FROM_READY_CEPSTRA
    variants = presets() | {"": all_metrics(), ready.variant: {ready.name: ready}}
    found = {}
    for name, _, version in (entry.partition(":") for entry in versions.split("+")):
        metric = variants.get(version.partition("-")[2], {}).get(name)
        own = [s for s in settings if metric is None or s.partition(":")[0] in metric.settings]
        if version.startswith("v"):
            found[name] = "|".join([name, version, *own])
    return found
