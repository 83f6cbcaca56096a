"""The HTML pages. What they change, they change through the REST calls."""

from earmark.web.pages import accounts, experiments, listening, results, scores

ROUTERS = (
    listening.public,
    listening.private,
    results.router,
    scores.router,
    accounts.public,
    accounts.private,
    experiments.public,
    experiments.private,
)
