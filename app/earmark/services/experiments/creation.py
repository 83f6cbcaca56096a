"""A whole experiment at once: from folders, a zip, an experiment file or a webMUSHRA config."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from earmark.errors import BadInput, Conflict, EarmarkError, file_errors
from earmark.formats.corpus.audio_map import AudioMap, find_mapped
from earmark.formats.corpus.corpus import Corpus, corpus_of
from earmark.formats.corpus.kaldi import read_entry
from earmark.formats.corpus.reader import read_corpus
from earmark.formats.corpus.sources import OnDisk, Source, Uploaded
from earmark.formats.corpus.utterances import UtteranceTable, read_utterances
from earmark.formats.experiment import documents
from earmark.formats.experiment.documents import Document, KeyPath, read_document
from earmark.formats.names import in_order
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import some_of
from earmark.formats.text import read_bytes
from earmark.formats.webmushra.config import convert_config, find_web_root, is_config
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment
from earmark.services.experiments import lifecycle, uploads, utterances
from earmark.services.experiments.editing import with_reference
from earmark.services.experiments.experiment_files import ExperimentFile, culprit, read_experiment_file
from earmark.services.experiments.settings import with_settings
from earmark.services.listening.pool import possible_items
from earmark.services.scoring import inversion_models
from earmark.storage.schema import FIRST_USER


@dataclass(frozen=True)
class Created:
    experiment: Experiment
    clips: int
    notes: list[str]  # what was found, assumed or left out


@dataclass(frozen=True)
class Overrides:
    """Options that win over the file's values."""

    values: Mapping[str, Any] = field(default_factory=dict)  # the name, the method and any setting
    texts: File | None = None
    utterances: UtteranceTable | None = None
    audio: Path | None = None
    web_root: Path | None = None
    task: str | None = None  # of a webMUSHRA config that asks several questions


def create_from_disk(
    context: Context, paths: Sequence[str | Path], overrides: Overrides, *, owner_id: int = FIRST_USER
) -> Created:
    """An open experiment; if that fails, nothing is left. `paths` is a YAML file, or audio as for `score`."""
    values, path = dict(overrides.values), Path(paths[0])
    if len(paths) == 1 and path.suffix.lower() in documents.SUFFIXES and not path.is_dir():
        data = read_bytes(path, most_bytes=documents.MAX_DOCUMENT_BYTES, kind="YAML file")
        document, folder = read_document(File(str(path), data)), path.parent
    elif "method" in values:
        document, folder = Document("", {"audio": [*map(str, paths)]}), Path()
    else:
        raise BadInput(f"{path}: a folder or zip needs --method; only an experiment file (.yaml) names one")
    if overrides.web_root and not is_config(document):
        raise BadInput(f"{path}: --web-root is for a webMUSHRA config, and this is none")
    if overrides.audio:
        values["audio"] = str(overrides.audio.absolute())
    file = _read(document, values, overrides.task)
    if file.audio is None:
        raise document.error(("audio",), "give the audio: a folder or zip, relative to this file")
    if is_config(document) and isinstance(file.audio, dict):
        folder = overrides.web_root or _web_root(path, file.document, file.audio)
    if len(paths) == 1 and path.suffix.lower() != ".scp":
        file = replace(file, name=file.name or path.resolve().stem)
    with ExitStack() as closing:
        return _create(context, file, OnDisk(folder, closing), overrides, owner_id)


def create_from_upload(
    context: Context,
    upload: File,
    audio: Uploaded | None,
    overrides: Overrides,
    *,
    owner_id: int = FIRST_USER,
) -> Created:
    """The file's paths lead into `audio` and nowhere else. Without audio, the experiment stays a draft."""
    file = _read(read_document(upload), {}, overrides.task)
    if audio and isinstance(file.audio, list):
        raise file.document.error(
            ("audio",), "a list of paths is for `earmark create`; zip the systems' folders"
        )
    return _create(
        context, replace(file, name=file.name or PurePath(upload.name).stem), audio, overrides, owner_id
    )


def _read(document: Document, values: Mapping[str, Any], task: str | None) -> ExperimentFile:
    if is_config(document):
        converted = convert_config(document, values.get("method"), task)
        return replace(read_experiment_file(converted.document.overridden(values)), notes=converted.notes)
    if task:
        raise document.error((), "--task is for a webMUSHRA config, and this is none")
    return read_experiment_file(document.overridden(values))


def _web_root(config: Path, document: Document, audio: AudioMap) -> Path:
    paths = {("audio", system, name): path for system in audio for name, path in audio[system].items()}
    first = next(iter(paths))
    with _at(document, first):
        if root := find_web_root(config, list(paths.values())):
            return root
        raise BadInput(
            f"{paths[first]} is under no folder above the config; name webMUSHRA's own folder with --web-root"
        )


def _create(
    context: Context, file: ExperimentFile, source: Source | None, overrides: Overrides, owner_id: int
) -> Created:
    document, settings = file.document, dict(file.settings)
    with _at(document, ("utterances",)):
        table = overrides.utterances or _table(file, source)
    with _at(document, ("texts",)):
        texts_file = overrides.texts or _texts_file(file, source)
    find_texts = file.method.hides_text and not (texts_file or settings.get("texts"))
    corpus = _find_audio(file, source, table, find_texts) if source else _draft_corpus(table)
    text_notes = []
    if texts_file:
        with _at(document.overridden({"texts": None}) if overrides.texts else document, ("texts",)):
            settings["texts"] = utterances.read_texts(texts_file, corpus.utterances)
        text_notes.append(f"Read {len(settings['texts'])} texts from {texts_file.name}.")
        if lacking := in_order(corpus.utterances.keys() - settings["texts"].keys()):
            text_notes.append(f"There is no text for {some_of(lacking)}.")
    name = file.name or ", ".join(corpus.systems)[:200]
    awaited = file.audio if source is None and isinstance(file.audio, dict) else None
    experiment = lifecycle.create(
        context, name, file.method.name, settings, owner_id=owner_id, audio_map=awaited
    )
    try:
        found = _fill(context, experiment, file, corpus, settings)
    except BaseException:
        lifecycle.delete(context, experiment.id)
        raise
    ignored = [
        p for p in corpus.ignored if not texts_file or PurePath(p).name != PurePath(texts_file.name).name
    ]
    notes = [*file.notes, *found, *text_notes, *(f"Left out, not being audio: {path}" for path in ignored)]
    made = lifecycle.get(context, experiment.id)
    if made.parts:
        notes.append(
            f"It is a study of {', '.join(t.test_name for t in made.tests)}, in {made.design.order} order."
        )
    return Created(made, len(corpus.files), notes)


def _table(file: ExperimentFile, source: Source | None) -> UtteranceTable | None:
    if isinstance(file.utterances, dict):
        return UtteranceTable(file.document.name or "utterances", file.utterances, source=source)
    if file.utterances and source is None:
        raise BadInput(f"{file.utterances} did not come with it; send that as `utterances`")
    return read_utterances(file.utterances, source) if file.utterances else None


def _texts_file(file: ExperimentFile, source: Source | None) -> File | None:
    if file.texts_path is None:
        return None
    if source is None:
        raise BadInput(f"{file.texts_path} did not come with it; send that as `texts`")
    return read_entry(source.entry(file.texts_path))


def _find_audio(
    file: ExperimentFile, source: Source, table: UtteranceTable | None, find_texts: bool
) -> Corpus:
    if not isinstance(file.audio, dict):
        paths = file.audio if isinstance(file.audio, list) else [file.audio or ""]
        with _at(file.document, ("audio",)):
            reference = file.settings.get("reference")
            return read_corpus(source, *paths, utterances=table, find_texts=find_texts, reference=reference)
    files, faults = find_mapped(source, file.audio)
    if faults:
        raise file.document.refusal([fault._replace(path=("audio", *fault.path)) for fault in faults])
    with _at(file.document, ("utterances",)):
        return corpus_of(files, table)


def _draft_corpus(table: UtteranceTable | None) -> Corpus:
    notes = ["No audio came with it, so it is a draft."]
    if table and any(row.prompt for row in table.utterances.values()):
        notes.append("Its prompts are left out: send the utterance table again, together with the audio.")
        table = replace(
            table, utterances={name: replace(u, prompt=None) for name, u in table.utterances.items()}
        )
    return Corpus([], table=table, notes=notes)


def _fill(
    context: Context,
    experiment: Experiment,
    file: ExperimentFile,
    corpus: Corpus,
    settings: Mapping[str, Any],
) -> list[str]:
    """Gives a new draft its parts, scoring and corpus, and opens it if there is audio. Returns notes."""
    document = file.document
    for part in file.parts:
        with _at(part.document, ()):
            lifecycle.add_part(context, experiment.id, part.method.name, part.settings, name=part.name)
    if file.scoring:
        with _at(document, ("scoring", "inversion")):
            model = file.scoring.get("inversion")
            inversion_models.require_attachable(context, model, experiment.id, experiment.owner_id)
        with _at(document, ("scoring",)):
            lifecycle.update_scoring(context, experiment.id, file.scoring)
    with _at(document, ("audio",) if corpus.files else ("utterances",)):
        notes = uploads.add_corpus(context, experiment.id, corpus).notes
    if corpus.table and settings.get("texts"):  # they win over the table's
        lifecycle.update(context, experiment.id, {key: settings.get(key) for key in ("texts", "show_texts")})
    if corpus.files:
        _open(context, experiment.id, settings, document)
    return notes


def _open(context: Context, experiment_id: str, settings: Mapping[str, Any], document: Document) -> None:
    """If it cannot open, the error names the line of the setting that is the cause."""
    try:
        lifecycle.open_test(context, experiment_id)
    except Conflict as error:
        stored = lifecycle.get_setup(context, experiment_id)

        def check(kept: Mapping[str, Any]) -> None:
            setup = with_reference(with_settings(stored, dict.fromkeys(settings) | dict(kept)))
            items = possible_items(setup.experiment, setup.grid)
            setup.experiment.method.check_size(items, setup.experiment.design)

        path = culprit(settings, check) or (("parts",) if stored.parts else ())
        raise Conflict(document.locate(path, str(error))) from error


@contextmanager
def _at(document: Document, path: KeyPath) -> Iterator[None]:
    """Names this key's line in any error from the block."""
    try:
        with file_errors(document.name):
            yield
    except uploads.BadFiles as error:
        lines = (document.locate((*path, *fault.path), fault.cause) for fault in error.faults)
        raise BadInput("\n".join(lines)) from error
    except EarmarkError as error:
        raise type(error)(document.locate(path, str(error))) from error
