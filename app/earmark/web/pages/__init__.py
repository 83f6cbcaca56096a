"""The HTML pages. What they change, they change through the REST calls."""

from earmark.web.pages import accounts, experiments, listeners, listening, reports, scores

ROUTERS = (
    listening.public,
    listening.private,
    listeners.router,
    reports.router,
    scores.router,
    accounts.public,
    accounts.private,
    experiments.public,
    experiments.private,
)
