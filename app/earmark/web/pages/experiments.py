"""The HTML pages. What they change, they change through the REST calls."""

from fastapi import APIRouter, Response

from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.methods import all_methods
from earmark.methods.running.trials import PROMPT
from earmark.services.experiments import grid, lifecycle, sharing, uploads, utterances
from earmark.services.results import planning, status
from earmark.services.scoring import inversion_models
from earmark.web.guards import Ctx, Me, PrivateRoute, PublicRoute
from earmark.web.pages.forms import settings_form
from earmark.web.responses import SWAGGER_POLICY, page

public = APIRouter(route_class=PublicRoute, include_in_schema=False)
private = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@public.get("/healthz")
def health(context: Ctx) -> dict[str, str]:
    status.check_ready(context)
    return {"status": "ok"}


@public.get("/docs")
def api_description() -> Response:
    return page("swagger.html", 200, {"content-security-policy": SWAGGER_POLICY})


@private.get("/")
def home(context: Ctx, me: Me) -> Response:
    return page(
        "home.html",
        me=me,
        experiments=lifecycle.list_all(context, me.id),
        shared_by=sharing.shared_by(context, me.id),
        methods=all_methods().values(),
    )


@private.get("/experiments/{id}")
def dashboard(id: str, context: Ctx, me: Me) -> Response:
    setup = lifecycle.get_setup(context, id)
    experiment = setup.experiment
    return page(
        "experiment/experiment.html",
        experiment=experiment,
        me=me,
        sharing=sharing.get(context, id),
        status=status.status(context, id),
        grid=grid.check_grid(context, id),
        fields=settings_form(setup),
        typical_difference=planning.typical_difference(experiment),
        utterances=utterances.summary(setup),
        awaited=uploads.awaited_files(setup),
        anothers_model=inversion_models.is_anothers(context, experiment, me.id),
        prompt_column=PROMPT,
        limits=context.settings,
        audio_suffixes=sorted(AUDIO_SUFFIXES),
    )


@private.get("/experiments/{id}/progress")
def progress(id: str, context: Ctx) -> Response:
    return page("experiment/progress.html", status=status.status(context, id))
