"""The page that a listener's link opens, and its preview."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response
from markdown_it import MarkdownIt
from markupsafe import Markup

from earmark.messages import Translator
from earmark.methods.running.scales import MAX_TYPED
from earmark.services.core.records import Experiment
from earmark.services.experiments import lifecycle
from earmark.services.listening import joining, reception
from earmark.services.listening.live import SWITCHED_SHARE
from earmark.web.guards import Ctx, PrivateRoute, PublicRoute
from earmark.web.responses import page, status_of

public = APIRouter(route_class=PublicRoute, include_in_schema=False)
private = APIRouter(route_class=PrivateRoute, include_in_schema=False)


@public.get("/listen/{code}")
def listen(code: str, request: Request, context: Ctx) -> Response:
    experiment = joining.find_test(context, code)
    return _test_page(experiment, reception.receive(context, experiment, request.query_params))


@private.get("/experiments/{id}/preview")
def preview(id: str, context: Ctx) -> Response:
    return _test_page(lifecycle.get(context, id), reception.Visit(), preview=True)


def _test_page(experiment: Experiment, visit: reception.Visit, *, preview: bool = False) -> Response:
    """The experiment's name stays out: it may well name the systems."""
    design, refusal = experiment.design, visit.refusal
    say = Translator(design.language, design.messages)
    setup = {
        "code": experiment.code,
        "participant": visit.participant,
        "returning": visit.returning,
        "declined": asdict(visit.declined),
        "turnedAway": asdict(visit.turned_away),
        "previewOf": experiment.id if preview else None,
        "refusal": refusal and str(refusal),
        "tests": [{"layout": t.method.layout, "comments": t.design.comments} for t in experiment.tests],
        "switchedShare": SWITCHED_SHARE,
        "messages": dict(say.messages),
    }
    # Whoever is refused may still have a run in their browser, which needs the words.
    unpublished = experiment.state == "draft" and not preview

    def words(text: str | None) -> Markup:
        return _markdown("" if unpublished else text or "")

    return page(
        "listen.html",
        status_of(refusal) if refusal else 200,
        _=say,
        language=design.language,
        setup=setup,
        demo=experiment.demo,
        headphone_check=design.headphone_check,
        max_typed=MAX_TYPED,
        instructions=[
            words(t.design.instructions or say(t.method.instructions(t.design))) for t in experiment.tests
        ],
        consent=words(say(design.consent)),
        thanks=words(design.thanks),
    )


def _markdown(text: str) -> Markup:
    """Without raw HTML or images. Each block finds its own direction, and headings go below the page's."""
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")
    tokens = parser.parse(text)
    levels = sorted({token.tag for token in tokens if token.type == "heading_open"})
    for token in tokens:
        if token.tag in levels:
            token.tag = f"h{min(6, 2 + levels.index(token.tag))}"
        if token.nesting == 1 and token.level == 0:
            token.attrSet("dir", "auto")
        for link in (child for child in token.children or () if child.type == "link_open"):
            link.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
    return Markup(parser.renderer.render(tokens, parser.options, {}))
