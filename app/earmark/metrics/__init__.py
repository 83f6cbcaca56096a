"""Objective metrics, one file each. A metric of another package needs only the names here."""

from earmark.errors import Undefined
from earmark.metrics.base import Metric, Score
from earmark.metrics.model import Model
from earmark.metrics.registry import all_metrics, choose_metrics

__all__ = ["Metric", "Model", "Score", "Undefined", "all_metrics", "choose_metrics"]
