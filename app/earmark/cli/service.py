"""The commands that work on the data folder: demo, serve, worker, create, add, describe and schema."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from earmark.cli.common import Experiment, Owner, installation, open_installation
from earmark.errors import BadInput

if TYPE_CHECKING:
    from earmark.services.experiments.grid import CheckGrid

_MOST_NAMED = 5

Host = Annotated[str, Option(help="The address to listen on; 0.0.0.0 for every one.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")]
Utterances = Annotated[
    str | None, Option(metavar="FILE", help="A table of each utterance's text, speaker, prompt and language.")
]
Workers = Annotated[int | None, Option(min=0, help="Scoring processes. Default: one per core, up to 8.")]


def demo(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Workers = None,
    browser: Annotated[bool, Option(help="Open the dashboard, when run from a terminal.")] = True,
) -> None:
    """Serve a ready study, and one experiment per method, with simulated listeners."""
    from earmark.cli.running import run_service

    run_service(host, port, workers, demo=True, open_browser=browser and sys.stdout.isatty())


def serve(host: Host = "127.0.0.1", port: Port = 8000, workers: Workers = None) -> None:
    """Run the service and its scoring workers."""
    from earmark.cli.running import run_service

    run_service(host, port, workers)


def worker(workers: Workers = None) -> None:
    """Run scoring workers alone."""
    from earmark.cli.running import run_workers

    run_workers(workers)


def create(
    paths: Annotated[
        list[str],
        Argument(
            metavar="PATH...",
            help="A folder or zip of SYSTEM/UTTERANCE.wav; or each system as NAME=PATH, of a folder or "
            "wav.scp; or an experiment file or webMUSHRA config.",
        ),
    ],
    method: Annotated[str | None, Option(help="Such as mos, mushra or abx. A YAML file needs none.")] = None,
    reference: Annotated[str | None, Option(help="Default: the system called `reference`.")] = None,
    name: Annotated[str | None, Option(help="Default: the folder's, or the one in the file.")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting, such as max_trials=40. Repeatable."),
    ] = None,
    utterances: Utterances = None,
    texts: Annotated[Path | None, Option(help="Each utterance's text, to show to listeners.")] = None,
    audio: Annotated[Path | None, Option(help="A folder or zip, in place of the YAML file's audio.")] = None,
    web_root: Annotated[
        Path | None, Option(help="Where a webMUSHRA config's paths start. Default: found above it.")
    ] = None,
    task: Annotated[
        str | None, Option(metavar="N|all", help="Which one, if a webMUSHRA config asks several questions.")
    ] = None,
    owner: Owner = None,
) -> None:
    """Make an open experiment, and print the listeners' link."""
    from earmark.formats.corpus.utterances import read_utterances
    from earmark.formats.tables.sheets import File
    from earmark.services.accounts.experimenters import owner_id
    from earmark.services.experiments.creation import Overrides, create_from_disk
    from earmark.services.experiments.grid import check_grid

    named = {"name": name, "method": method, "reference": reference}
    values = {key: value for key, value in named.items() if value} | dict(map(_parse_setting, settings or ()))
    table = read_utterances(utterances) if utterances else None
    overrides = Overrides(values, File.read(texts) if texts else None, table, audio, web_root, task)
    context = open_installation()
    made = create_from_disk(context, paths, overrides, owner_id=owner_id(context, owner))
    remarks = [f"Opened experiment {made.experiment.id} with {made.clips} clips.", *made.notes]
    remarks += _problems(check_grid(context, made.experiment.id))
    print(*remarks, *filter(None, [context.settings.link_advice]), sep="\n", file=sys.stderr)
    print(context.settings.link(made.experiment.code))


def add(
    experiment: Experiment,
    paths: Annotated[
        list[str],
        Argument(
            metavar="PATH...",
            help="A folder or zip of SYSTEM/UTTERANCE.wav; or each system as a folder, or as NAME=PATH.",
        ),
    ],
    anchors: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Old systems to be rated again, if the test has ratings on a scale."),
    ] = None,
    utterances: Utterances = None,
) -> None:
    """Add systems to an experiment. If it has ratings, they begin a new round."""
    from earmark.formats.corpus.utterances import read_utterances
    from earmark.services.archives.exporting import find_experiment
    from earmark.services.experiments.grid import check_grid
    from earmark.services.experiments.uploads import add_folder

    table = read_utterances(utterances) if utterances else None
    with installation(writing=True) as context:
        id = find_experiment(context, experiment)
        made = add_folder(context, id, *paths, table=table, anchors=anchors or ())
        left_out = (f"Left out, not being audio: {path}" for path in made.ignored)
        print(*made.notes, *left_out, *_problems(check_grid(context, id)), sep="\n", file=sys.stderr)
    print(f"Added {made.added} clips to experiment {id}.")


def describe(id: Annotated[str, Argument(help="As in the dashboard's address.")]) -> None:
    """Print an experiment as a YAML file that `create` reads."""
    from earmark.services.experiments import experiment_files

    print(experiment_files.describe(open_installation(), id), end="")


def schema() -> None:
    """Print the JSON schema of an experiment file."""
    from earmark.services.experiments.experiment_schema import file_schema

    print(json.dumps(file_schema(), indent=2, ensure_ascii=False))


def _problems(grid: "CheckGrid") -> list[str]:
    """A few of each kind: a test whose pages differ in their systems lacks many clips by design."""
    lines = []
    for kind, count in grid.problems.items():
        cells = [cell for row in grid.rows for cell in row if kind in cell.problems][:_MOST_NAMED]
        lines += [f"{cell.system}/{cell.utterance}: {cell.problems[kind]}" for cell in cells]
        if count > len(cells):
            lines.append(f"The dashboard shows {count - len(cells)} more like these.")
    return lines


def _parse_setting(setting: str) -> tuple[str, Any]:
    """Lists and maps are JSON; the settings' own types parse the rest."""
    key, equals, value = setting.partition("=")
    if not equals:
        raise BadInput(f"--set {setting}: write KEY=VALUE")
    try:
        return key, json.loads(value) if value.startswith(("[", "{")) else value
    except json.JSONDecodeError as error:
        raise BadInput(f"--set {key}: not valid JSON ({error})") from error
