"""Listening tests, objective scores and sound statistics for synthetic speech."""

from typing import TYPE_CHECKING, Any

from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.offline.analyze import analyze
    from earmark.offline.score import score

__all__ = ["EarmarkError", "analyze", "score"]


def __getattr__(name: str) -> Any:
    # Late imports keep `earmark --help` free of numpy and scipy.
    if name == "score":
        from earmark.offline.score import score

        return score
    if name == "analyze":
        from earmark.offline.analyze import analyze

        return analyze
    raise AttributeError(f"module 'earmark' has no attribute {name!r}")
