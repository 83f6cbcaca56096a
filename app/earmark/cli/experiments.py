"""The commands that read the data folder's experiments: list and report. The service may be running."""

from dataclasses import asdict
from json import dumps

from earmark.cli.common import (
    By,
    Csv,
    Experiment,
    Html,
    Json,
    Latex,
    Markdown,
    Measures,
    Svg,
    installation,
    remark,
)


def list_(json: Json = False) -> None:
    """Print every experiment, with its listeners, ratings and link."""
    from earmark.cli.terminal import print_table
    from earmark.report.wording import text_table
    from earmark.services.results.overview import overviews

    with installation() as context:
        found = overviews(context)
    if json:
        print(dumps([asdict(one) for one in found], indent=2, ensure_ascii=False))
    elif not found:
        remark("There are no experiments yet. `earmark create` makes one.")
    else:
        rows = (
            {
                "Id": one.id,
                "Name": one.name,
                "Method": one.method,
                "State": one.state,
                "Listeners": f"{one.n_listeners:,}",
                "Ratings": f"{one.n_ratings:,}",
                "Link": one.link or f"part of {one.study_id}",
            }
            for one in found
        )
        words = ("Id", "Name", "Method", "State", "Link")
        print_table(text_table("Experiments", "experiments", rows, *words), most=len(found))
        if advice := context.settings.link_advice:
            remark(advice)


def report(
    experiment: Experiment,
    json: Json = False,
    by: By = None,
    measures: Measures = None,
    html: Html = None,
    csv: Csv = None,
    latex: Latex = None,
    markdown: Markdown = None,
    svg: Svg = None,
) -> None:
    """Print an experiment's report."""
    from earmark.cli.terminal import print_report
    from earmark.report.output.saving import save
    from earmark.report.results.build import Layout
    from earmark.report.wording import printable
    from earmark.services.archives.exporting import find_experiment
    from earmark.services.experiments import lifecycle
    from earmark.services.results import experiment_report

    with installation() as context:
        found = lifecycle.get(context, find_experiment(context, experiment))
        made = experiment_report.report(context, found.id, Layout.typed(measures, by))
    save(made, title=found.name, html=html, csv=csv, latex=latex, markdown=markdown, svg=svg)
    if json:
        for warning in made.all_warnings():
            remark(printable(warning))
        print(made.to_json())
    else:
        print_report(made)
