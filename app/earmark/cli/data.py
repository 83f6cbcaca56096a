"""The commands that move data in and out, erase a listener, and check the service's health."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from earmark.cli.common import Experiment, Owner, installation, remark
from earmark.errors import BadInput

if TYPE_CHECKING:
    from earmark.services.archives.queries import Contents


def backup(file: Annotated[Path, Argument(help="The zip to write.")]) -> None:
    """Write everything to one file. The service may be running."""
    from earmark.services.archives.backups import back_up

    with installation() as context:
        remark(f"Backed up {_in_words(back_up(context, file))}.")
    print(file)


def restore(file: Annotated[Path, Argument(help="A file from `earmark backup`.")]) -> None:
    """Fill an empty installation from a backup, on either database."""
    from earmark.services.archives import backups

    with installation(writing=True) as context:
        restored = backups.restore(context, file)
    remark(f"Restored {_in_words(restored.contents)}.")
    if restored.token_file and context.settings.token:
        remark("EARMARK_TOKEN is set, and overrides the restored token.")
    elif not restored.token_file and not context.settings.token:
        remark("The backup holds no token. To keep the old one, set EARMARK_TOKEN as it was.")


def export(
    experiment: Experiment, out: Annotated[Path | None, Option(help="Default: earmark-ID.zip.")] = None
) -> None:
    """Write one experiment, with its audio, ratings and scores, to a zip."""
    from earmark.services.archives.archive_files import new_file
    from earmark.services.archives.exporting import export_experiment, find_experiment

    with installation() as context:
        experiment_id = find_experiment(context, experiment)
        with new_file(path := out or Path(f"earmark-{experiment_id}.zip")) as hidden:
            contents = export_experiment(context, experiment_id, hidden)
    remark(f"Exported {_in_words(contents)}.")
    print(path)


def import_(
    file: Annotated[Path, Argument(help="A file from `earmark export`.")], owner: Owner = None
) -> None:
    """Add an exported experiment, and print its new id."""
    from earmark.services.accounts.experimenters import owner_id
    from earmark.services.archives.importing import import_experiment

    with installation(writing=True) as context:
        print(import_experiment(context, file, str(file), owner_id=owner_id(context, owner)))
    remark("Imported. It has a new link, and takes no listeners until you open it.")


def erase(
    experiment: Experiment,
    name: Annotated[list[str] | None, Option(help="The listener's name, such as L007.")] = None,
    participant: Annotated[list[str] | None, Option(help="Or their participant id.")] = None,
) -> None:
    """Erase all that is stored of one listener, for good."""
    from earmark.services.archives.exporting import find_experiment
    from earmark.services.core import erasure
    from earmark.services.results import listener_review

    # Lists, or a repeated option would erase only its last value.
    people = [{"name": n} for n in name or ()] + [{"participant": p} for p in participant or ()]
    if len(people) != 1:
        raise BadInput("say whom to erase, one person at a time, with --name or --participant")
    with installation() as context:
        erased = listener_review.erase(context, find_experiment(context, experiment), **people[0])
        remark(f"Erased {erased}.")
        if erasure.is_pending(context):
            remark("Their data is not yet off the disk. `earmark serve` clears it as soon as it can.")


def health() -> None:
    """Fail unless the database and the audio store answer, and a worker is running."""
    from earmark.services.scoring.workers import check_scoring

    with installation() as context:
        print(f"Workers running: {check_scoring(context)}")


def _in_words(contents: "Contents") -> str:
    from earmark.report.wording import counted

    counts = {"experiment": contents.experiments, "rating": contents.ratings, "file": contents.files}
    return ", ".join(counted(count, noun) for noun, count in counts.items())
