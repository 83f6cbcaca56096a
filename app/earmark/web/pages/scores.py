"""The pages about objective scores."""

from fastapi import APIRouter, Response

from earmark.services.experiments import lifecycle
from earmark.services.scoring import inversion_models, views, workers
from earmark.voice.inversion import INVERTERS
from earmark.web.guards import Ctx, Me, Name, PrivateRoute
from earmark.web.responses import page

router = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@router.get("/experiments/{id}/scores")
def scores(id: str, context: Ctx, me: Me, system: Name = "") -> Response:
    overview = views.overview(context, id)
    selected = system if system in overview.rows else next(iter(overview.rows), None)
    return page(
        "experiment/scores.html",
        overview=overview,
        experiment=overview.experiment,
        selected=selected,
        systems=lifecycle.get_setup(context, id).grid.systems,
        models=inversion_models.list_all(context, me.id),
    )


@router.get("/models")
def model_page(context: Ctx, me: Me) -> Response:
    return page(
        "models.html",
        methods=INVERTERS,
        models=inversion_models.list_all(context, me.id),
        workers=workers.alive(context),
    )


@router.get("/models/progress")
def model_list(context: Ctx, me: Me) -> Response:
    return page(
        "model_list.html", models=inversion_models.list_all(context, me.id), workers=workers.alive(context)
    )


@router.get("/experiments/{id}/compare")
def compare(id: str, system: Name, utterance: Name, context: Ctx) -> Response:
    view = views.clip_view(context, id, system, utterance)
    return page(
        "experiment/compare.html", view=view, experiment=view.experiment, system=system, utterance=utterance
    )
