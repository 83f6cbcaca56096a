"""Listening tests, objective scores and sound statistics for synthetic speech."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.offline.analyze import analyze
    from earmark.offline.score import score
    from earmark.offline.scorer import Scorer

__all__ = ["EarmarkError", "Scorer", "analyze", "score"]


def __getattr__(name: str) -> Any:
    # Late imports keep `earmark --help` free of numpy and scipy.
    if name in __all__:
        return getattr(import_module(f"earmark.offline.{name.lower()}"), name)
    raise AttributeError(f"module 'earmark' has no attribute {name!r}")
