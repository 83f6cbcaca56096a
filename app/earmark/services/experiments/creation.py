"""A whole experiment at once: from a folder, a zip, an experiment file or a webMUSHRA config."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from earmark.errors import BadInput, Conflict, EarmarkError, Fault
from earmark.formats.corpus.stimuli import Found, StimulusFile
from earmark.formats.experiment import documents
from earmark.formats.experiment.documents import Document, KeyPath, read_document
from earmark.formats.experiment.sources import OnDisk, Source, Uploaded, find_web_root
from earmark.formats.names import in_order
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import some_of
from earmark.formats.text import read_bytes
from earmark.formats.webmushra.config import convert_config, is_config
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment
from earmark.services.experiments import lifecycle, texts, uploads
from earmark.services.experiments.editing import with_reference
from earmark.services.experiments.experiment_files import Blueprint, culprit, read_blueprint
from earmark.services.experiments.settings import with_settings
from earmark.services.listening.pool import possible_items
from earmark.services.scoring import inversion_models
from earmark.storage.schema import FIRST_USER


@dataclass(frozen=True)
class Created:
    experiment: Experiment
    clips: int
    notes: list[str]  # what was left out or assumed


@dataclass(frozen=True)
class Overrides:
    """What comes before the file's own values."""

    values: Mapping[str, Any] = field(default_factory=dict)  # the name, the method and any setting
    prompts: File | None = None
    audio: Path | None = None
    web_root: Path | None = None
    task: str | None = None  # of a webMUSHRA config that asks several questions


def create_from_disk(
    context: Context, path: Path, overrides: Overrides, *, owner_id: int = FIRST_USER
) -> Created:
    """An open experiment; if that fails, nothing is left."""
    values = dict(overrides.values)
    if path.suffix.lower() in documents.SUFFIXES and not path.is_dir():
        data = read_bytes(path, most_bytes=documents.MAX_DOCUMENT_BYTES, kind="YAML file")
        document, folder = read_document(File(str(path), data)), path.parent
    elif "method" in values:
        document, folder = Document("", {"audio": str(path)}), Path()
    else:
        raise BadInput(
            f"{path}: a folder or zip needs --method; only an experiment file (.yaml) names its own"
        )
    if overrides.web_root and not is_config(document):
        raise BadInput(f"{path}: --web-root is for a webMUSHRA config, and this is none")
    if overrides.audio:
        values["audio"] = str(overrides.audio.absolute())
    blueprint, notes = _read(document, values, overrides.task)
    if blueprint.audio is None:
        raise document.error(("audio",), "give the audio: a folder or zip, relative to this file")
    if is_config(document) and isinstance(blueprint.audio, dict):
        folder = overrides.web_root or _web_root(path, blueprint.document, blueprint.audio)
    with ExitStack() as closing:
        source = OnDisk(folder, closing)
        return _create(context, blueprint, path.resolve().stem, source, overrides.prompts, notes, owner_id)


def create_from_upload(
    context: Context,
    file: File,
    audio: Uploaded | None,
    prompts: File | None,
    *,
    task: str | None = None,
    owner_id: int = FIRST_USER,
) -> Created:
    """Its paths lead into `audio` and nowhere else. Without that, it stays a draft."""
    blueprint, notes = _read(read_document(file), {}, task)
    return _create(context, blueprint, PurePath(file.name).stem, audio, prompts, notes, owner_id)


def _read(document: Document, values: Mapping[str, Any], task: str | None) -> tuple[Blueprint, list[str]]:
    if not is_config(document):
        if task:
            raise document.error((), "--task is for a webMUSHRA config, and this is none")
        return read_blueprint(document.overridden(values)), []
    converted = convert_config(document, values.get("method"), task)
    return read_blueprint(converted.document.overridden(values)), converted.notes


def _web_root(config: Path, document: Document, audio: Mapping[str, Mapping[str, str]]) -> Path:
    paths = {("audio", system, said): path for system, own in audio.items() for said, path in own.items()}
    first = next(iter(paths))
    with _at(document, first):
        if root := find_web_root(config, list(paths.values())):
            return root
        raise BadInput(
            f"{paths[first]} is under no folder above the config; name webMUSHRA's own folder with --web-root"
        )


def _create(
    context: Context,
    blueprint: Blueprint,
    default_name: str,
    source: Source | None,
    prompts: File | None,
    notes: list[str],
    owner_id: int,
) -> Created:
    document, found = blueprint.document, _find_audio(blueprint, source) if source else Found([], [])
    with _at(document.overridden({"texts": None}) if prompts else document, ("texts",)):
        settings, text_notes = _with_texts(blueprint, source, found, prompts)
    name = blueprint.name or default_name
    experiment = lifecycle.create(context, name, blueprint.method.name, settings, owner_id=owner_id)
    try:
        if blueprint.scoring:
            with _at(document, ("scoring", "inversion")):
                inversion_models.require_attachable(
                    context, blueprint.scoring.get("inversion"), experiment.id, owner_id
                )
                lifecycle.update_scoring(context, experiment.id, blueprint.scoring)
        if found.files:
            _add_audio(context, experiment, found, document)
            _open(context, experiment, settings, document)
    except BaseException:
        lifecycle.delete(context, experiment.id)
        raise
    notes = [*notes, *text_notes]
    if not found.files:
        notes.append("No audio came with it, so it is a draft.")
    return Created(lifecycle.get(context, experiment.id), len(found.files), notes)


def _find_audio(blueprint: Blueprint, source: Source) -> Found:
    if not isinstance(blueprint.audio, dict):
        with _at(blueprint.document, ("audio",)):
            return source.stimuli(blueprint.audio or "")
    files, faults = [], []
    for system, paths in blueprint.audio.items():
        for utterance, path in paths.items():
            try:
                files.append(StimulusFile(system, utterance, source.entry(path)))
            except (BadInput, OSError) as error:
                faults.append(Fault(("audio", system, utterance), _words(error)))
    if faults:
        raise blueprint.document.refusal(faults)
    return Found(files, [])


def _with_texts(
    blueprint: Blueprint, source: Source | None, found: Found, prompts: File | None
) -> tuple[dict[str, Any], list[str]]:
    """The settings, and notes on the files that are not audio. Texts that listeners see must be asked for."""
    settings, ignored, notes = dict(blueprint.settings), list(found.ignored), []
    if not prompts and blueprint.prompt_file:
        if source is None:
            raise BadInput(f"{blueprint.prompt_file} did not come with it; send that as `texts`")
        prompts = texts.read_entry(source.entry(blueprint.prompt_file))
    needed = blueprint.method.hides_text and not prompts and not settings.get("texts")
    if source and needed and (beside := texts.prompt_file_among(ignored)):
        prompts = texts.read_entry(source.ignored_entry(str(blueprint.audio), beside))
    if prompts:
        utterances = {file.utterance for file in found.files}
        settings["texts"] = texts.texts_for(utterances, prompts)
        ignored = [path for path in ignored if PurePath(path).name != PurePath(prompts.name).name]
        notes.append(f"Read {len(settings['texts'])} texts from {prompts.name}.")
        if lacking := in_order(utterances - settings["texts"].keys()):
            notes.append(f"There is no text for {some_of(lacking)}.")
    return settings, notes + [f"Left out, not being audio: {path}" for path in ignored]


def _add_audio(context: Context, experiment: Experiment, found: Found, document: Document) -> None:
    try:
        uploads.add_found(context, experiment.id, found)
    except OSError as error:
        raise document.error(("audio",), _words(error)) from error
    except BadInput as error:  # a line for each bad file, which starts with its path
        places = {str(file.entry.path): ("audio", file.system, file.utterance) for file in found.files}
        faults = [(places.get(line.partition(": ")[0], ("audio",)), line) for line in str(error).splitlines()]
        raise type(error)("\n".join(document.locate(*fault) for fault in faults)) from error


def _open(context: Context, experiment: Experiment, settings: Mapping[str, Any], document: Document) -> None:
    try:
        lifecycle.open_test(context, experiment.id)
    except Conflict as error:
        stored = lifecycle.get_setup(context, experiment.id)

        def check(some: Mapping[str, Any]) -> None:
            setup = with_reference(with_settings(stored, dict.fromkeys(settings) | dict(some)))
            items = possible_items(setup.experiment, setup.grid)
            experiment.method.check_size(items, setup.experiment.design)

        raise Conflict(document.locate(culprit(settings, check), str(error))) from error


@contextmanager
def _at(document: Document, path: KeyPath) -> Iterator[None]:
    """Blames this line for what goes wrong."""
    try:
        yield
    except EarmarkError as error:
        raise type(error)(document.locate(path, str(error))) from error
    except OSError as error:
        raise document.error(path, _words(error)) from error


def _words(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
