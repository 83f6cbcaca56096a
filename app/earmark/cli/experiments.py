"""The commands that read the data folder's experiments: list and report. The service may be running."""

from dataclasses import asdict
from json import dumps
from typing import Annotated

from typer import Option

from earmark.cli.common import Experiment, installation, remark

Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
Text = str | None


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
    by: Annotated[
        Text, Option(metavar="COLUMN", help="Also split the results, by `speaker` or another column.")
    ] = None,
    measures: Annotated[Text, Option(metavar="A,B", help="The columns of the results, in order.")] = None,
    html: Annotated[Text, Option(metavar="FILE", help="Also write the report, with plots, here.")] = None,
    csv: Annotated[Text, Option(metavar="FOLDER", help="Also write the tables as CSV.")] = None,
    latex: Annotated[Text, Option(metavar="FOLDER", help="Also write the tables as LaTeX.")] = None,
    markdown: Annotated[Text, Option(metavar="FOLDER", help="Also write the tables as Markdown.")] = None,
    svg: Annotated[Text, Option(metavar="FOLDER", help="Also write the plots as SVG.")] = None,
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
