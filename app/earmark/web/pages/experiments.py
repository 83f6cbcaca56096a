"""The HTML pages. What they change, they change through the REST calls."""

from typing import Any

from fastapi import APIRouter, Response

from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.methods import all_methods
from earmark.methods.running.trials import PROMPT
from earmark.services.core.context import Context
from earmark.services.core.records import Setup
from earmark.services.experiments import grid, lifecycle, sharing, uploads, utterances
from earmark.services.results import status
from earmark.services.scoring import inversion_models
from earmark.web.guards import Ctx, Me, Name, PrivateRoute, PublicRoute
from earmark.web.pages.forms import settings_form
from earmark.web.responses import DATA_IMAGES_POLICY, page

public = APIRouter(route_class=PublicRoute, include_in_schema=False)
private = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@public.get("/healthz")
def health(context: Ctx) -> dict[str, str]:
    status.check_ready(context)
    return {"status": "ok"}


@public.get("/docs")
def api_description() -> Response:
    return page("swagger.html", 200, {"content-security-policy": DATA_IMAGES_POLICY})


@private.get("/")
def home(context: Ctx, me: Me) -> Response:
    return page(
        "home.html",
        me=me,
        experiments=lifecycle.list_all(context, me.id),
        shared_by=sharing.shared_by(context, me.id),
        methods=all_methods().values(),
        has_models=bool(inversion_models.list_all(context, me.id)),
    )


@private.get("/experiments/{id}")
def results_tab(id: str, context: Ctx, me: Me, by: Name = "", measures: Name = "") -> Response:
    setup = lifecycle.get_setup(context, id)
    return page(
        "experiment/experiment.html",
        200,
        {"content-security-policy": DATA_IMAGES_POLICY},
        **_for_next_step(context, setup),
        of_listeners=False,
        splits=utterances.summary(setup).splits,
        by=by,
        measures=measures,
        anothers_model=inversion_models.is_anothers(context, setup.experiment, me.id),
    )


@private.get("/experiments/{id}/setup")
def setup_tab(id: str, context: Ctx, me: Me) -> Response:
    setup = lifecycle.get_setup(context, id)
    return page(
        "experiment/setup.html",
        **_for_next_step(context, setup),
        me=me,
        sharing=sharing.get(context, id),
        fields=settings_form(setup),
        methods=all_methods().values(),
    )


@private.get("/experiments/{id}/audio")
def audio_tab(id: str, context: Ctx) -> Response:
    setup = lifecycle.get_setup(context, lifecycle.get_home(context, id).id)
    return page(
        "experiment/audio.html",
        **_for_next_step(context, setup),
        utterances=utterances.summary(setup),
        awaited=uploads.awaited_files(setup),
        prompt_column=PROMPT,
        limits=context.settings,
        audio_suffixes=sorted(AUDIO_SUFFIXES),
    )


def _for_next_step(context: Context, setup: Setup) -> dict[str, Any]:
    id = setup.experiment.id
    return {
        "experiment": setup.experiment,
        "study": lifecycle.get_home(context, id),
        "status": status.status(context, id),
        "grid": grid.check_grid(context, id),
    }


@private.get("/experiments/{id}/progress")
def progress(id: str, context: Ctx, of_listeners: bool = False) -> Response:
    return page(
        "experiment/progress.html",
        experiment=lifecycle.get(context, id),
        status=status.status(context, id),
        of_listeners=of_listeners,
    )
