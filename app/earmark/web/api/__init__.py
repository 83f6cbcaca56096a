"""The REST calls."""

from earmark.web.api import (
    accounts,
    archives,
    experiment_files,
    experiments,
    inversion_models,
    listeners,
    listening,
    reports,
    scores,
)

ROUTERS = (
    listening.router,
    listeners.router,
    archives.router,
    experiment_files.router,
    experiments.router,
    accounts.router,
    reports.router,
    scores.router,
    inversion_models.router,
)
