"""An experiment's texts, from a prompt file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO

from pydantic import ValidationError

from earmark.errors import BadInput, explain_validation
from earmark.formats.corpus.stimuli import Entry, find_in_upload, upload_entries
from earmark.formats.corpus.texts import check_prompt_size, is_prompt_file, read_prompts
from earmark.formats.names import in_order
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import some_of
from earmark.services.core.context import Context
from earmark.services.core.records import load_stimuli
from earmark.services.experiments import lifecycle, uploads
from earmark.services.experiments.settings import settings_model


@dataclass(frozen=True)
class TextsSet:
    texts: int
    lacking: list[str]  # utterances without one


def set_from_file(context: Context, experiment_id: str, file: File) -> TextsSet:
    """Replaces all texts."""
    utterances = _utterances(context, experiment_id)
    texts = texts_for(utterances, file)
    lifecycle.update(context, experiment_id, {"texts": texts})
    return TextsSet(len(texts), in_order(utterances - texts.keys()))


def clear(context: Context, experiment_id: str) -> None:
    lifecycle.update(context, experiment_id, {"texts": None})


def add_upload(
    context: Context, experiment_id: str, file: IO[bytes], name: str, system: str | None
) -> uploads.Added:
    """Adds audio and, where the texts are the method's answers, those of a prompt file among it."""
    experiment, found = lifecycle.get(context, experiment_id), find_in_upload(file, name, system)
    if not experiment.method.hides_text or (beside := prompt_file_among(found.ignored)) is None:
        return uploads.add_found(context, experiment_id, found)
    old_texts = lifecycle.get_setup(context, experiment_id).grid.texts
    entry = next(entry for entry in upload_entries(file, name) if str(entry.path) == beside)
    utterances = _utterances(context, experiment_id) | {own.utterance for own in found.files}
    texts = old_texts | texts_for(utterances, read_entry(entry))
    lifecycle.update(context, experiment_id, {"texts": texts})  # first: an open test needs them at once
    try:
        return uploads.add_found(
            context, experiment_id, replace(found, ignored=[p for p in found.ignored if p != beside])
        )
    except BaseException:
        lifecycle.update(context, experiment_id, {"texts": old_texts})
        raise


def texts_for(utterances: Collection[str], file: File) -> dict[str, str]:
    """A corpus's file may hold many more. Before there is any audio, all are kept."""
    prompts = read_prompts(file)
    texts = {name: text for name, text in prompts.items() if name in utterances or not utterances}
    if not texts:
        raise BadInput(
            f"{file.name}: its lines start with {some_of(list(prompts), 3)}, but the utterances are "
            f"{some_of(in_order(utterances), 3)}; start each line with the name of its audio file"
        )
    try:
        settings_model("mos").model_validate({"texts": texts})
    except ValidationError as error:
        raise BadInput(f"{file.name}: {explain_validation(error.errors()[:10])}") from error
    return texts


def prompt_file_among(paths: Iterable[str]) -> str | None:
    """The `texts.*` or `prompts.*` that is nearest the top."""
    found = [path for path in paths if is_prompt_file(PurePosixPath(path))]
    depth = min((path.count("/") for path in found), default=0)
    if (nearest := [path for path in found if path.count("/") == depth])[1:]:
        raise BadInput(f"{some_of(nearest)} could each be the prompt file; keep one")
    return next(iter(nearest), None)


def read_entry(entry: Entry) -> File:
    check_prompt_size(entry.size, str(entry.path))
    return File(str(entry.path), entry.read())


def _utterances(context: Context, experiment_id: str) -> set[str]:
    experiment = lifecycle.get(context, experiment_id)
    with context.db.read() as connection:
        return {clip.utterance for clip in load_stimuli(connection, experiment.id)}
