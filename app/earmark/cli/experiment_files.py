"""The commands that print an experiment file and its schema."""

import json
from typing import Annotated

from typer import Argument


def describe(id: Annotated[str, Argument(help="As in the dashboard's address.")]) -> None:
    """Print an experiment as a YAML file that `create` reads."""
    from earmark.services.experiments import experiment_files
    from earmark.services.startup import open_context
    from earmark.settings import load_settings

    print(experiment_files.describe(open_context(load_settings()), id), end="")


def schema() -> None:
    """Print the JSON schema of an experiment file."""
    from earmark.services.experiments.experiment_schema import file_schema

    print(json.dumps(file_schema(), indent=2, ensure_ascii=False))


COMMANDS = (describe, schema)
