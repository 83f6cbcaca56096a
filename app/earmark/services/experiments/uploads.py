"""Adding audio and utterance tables to an experiment, all or nothing, and taking audio out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.errors import BadInput, Conflict, Fault, NotFound, TooLarge
from earmark.formats.corpus.audio_map import read_mapped
from earmark.formats.corpus.corpus import Corpus
from earmark.formats.corpus.reader import read_corpus
from earmark.formats.corpus.records import System, Utterance
from earmark.formats.corpus.sources import NoSuchFile, OnDisk, Uploaded, slashed
from earmark.formats.corpus.steps import read_steps
from earmark.formats.corpus.stimuli import StimulusFile, check_file, is_audio
from earmark.formats.corpus.utterances import UtteranceTable, is_table_name, read_utterances
from earmark.formats.names import clean_name
from earmark.formats.tables.sheets import File
from earmark.methods.running.trials import PROMPT
from earmark.report.ingest.ratings import MAX_SYSTEMS
from earmark.services.core.context import Context
from earmark.services.core.records import Key, Measures, Prompt, Setup, Stimulus, known
from earmark.services.experiments import lifecycle, rounds, utterances
from earmark.services.experiments.editing import edit, load_to_edit
from earmark.services.experiments.settings import MAX_UTTERANCES, with_attribute
from earmark.services.playback.measuring import measure
from earmark.storage.files.audio_store import Staging

MAX_CLIPS = 100_000  # in one experiment
MAX_HOURS = 100  # in one upload: zipped silence takes no room, but as long to check as speech

_MOST_NAMED = 10


@dataclass(frozen=True)
class Added:
    added: int  # stimuli
    ignored: list[str]  # files that are not named like audio
    notes: list[str]  # what was found, assumed or left out


class BadFiles(BadInput):
    """Audio files that cannot be used. Each fault's path is the file's system and utterance."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__("\n".join(fault.cause for fault in faults))
        self.faults = faults


def add_upload(
    context: Context,
    experiment_id: str,
    upload: Uploaded,
    system: str | None = None,
    table: File | None = None,
    anchors: Sequence[str] = (),
) -> Added:
    """A zip or one audio file. `table` takes the place of an utterance table in the zip."""
    experiment = lifecycle.get_whole(context, experiment_id, "upload the audio")
    described = read_utterances(table, upload) if table else None
    audio_map = None if system else experiment.audio_map
    corpus = (audio_map and read_mapped(upload, audio_map, described)) or read_corpus(
        upload,
        system=system,
        utterances=described,
        find_texts=experiment.method.hides_text,
        reference=experiment.reference,
    )
    return add_corpus(context, experiment_id, corpus, anchors)


def awaited_files(setup: Setup) -> list[str]:
    """The paths that its experiment file named, and whose clips it lacks."""
    named = (setup.experiment.audio_map or {}).items()
    return [path for system, own in named for name, path in own.items() if (system, name) not in setup.clips]


def add_folder(
    context: Context,
    experiment_id: str,
    *paths: str | Path,
    table: UtteranceTable | None = None,
    anchors: Sequence[str] = (),
) -> Added:
    """A folder or zip of systems, or a path for each system."""
    experiment = lifecycle.get_whole(context, experiment_id, "add the audio")
    with ExitStack() as closing:
        corpus = read_corpus(
            OnDisk(Path(), closing),
            *map(str, paths),
            utterances=table,
            find_texts=experiment.method.hides_text,
            reference=experiment.reference,
        )
        return add_corpus(context, experiment_id, corpus, anchors)


def add_table(context: Context, experiment_id: str, upload: Uploaded) -> Added:
    """An utterance table alone, or in a zip with its prompts. A Kaldi data folder comes as a zip."""
    others = [entry for entry in upload.entries if not is_audio(entry)]
    tables = [entry for entry in others if is_table_name(entry.path)] or others
    kaldi = [entry.path.parent for entry in tables if entry.path.name in {"text", "utt2spk"}]
    if len(tables) == 1:
        table = read_utterances(tables[0], upload if upload.is_zip else None)
    elif len(set(kaldi)) == 1:
        table = read_utterances(str(kaldi[0]), upload)
    else:
        raise BadInput(
            f"{upload.name}: send one table; if a zip holds other files too, call it utterances.csv"
        )
    return add_corpus(context, experiment_id, Corpus([], table=table))


def add_corpus(context: Context, experiment_id: str, corpus: Corpus, anchors: Sequence[str] = ()) -> Added:
    if any(file.system == PROMPT for file in corpus.files):
        raise BadInput(f"a system cannot be called {PROMPT}: that name stands for the utterances' prompts")
    setup, table, records = _setup_to_edit(context, experiment_id), corpus.table, corpus.utterances
    if table and corpus.files:
        records = {name: row for name in setup.spoken if (row := table.find(name))} | records
    elif table:
        records = table.matching(setup.spoken)
        corpus = replace(corpus, utterances=records)
    utterances.check_storable(records, table.name if table else "the audio's folders")
    prompts = [*_prompt_files(table, records, corpus.files, setup)] if table else []
    before, after = _store(context, setup, [*corpus.files, *prompts], records, anchors, replacing=False)
    systems = {name: after.systems.get(name) or System(name) for name in corpus.systems}
    notes = replace(corpus, systems=systems).summary()
    if table and (unused := len(table.utterances) - len(records)) > 0:
        notes.append(
            f"Rows of {table.name} that were left out, as their utterances have no audio: {unused:,}."
        )
    uses_texts = after.experiment.shows_texts or after.experiment.method.hides_text
    if not uses_texts and any(row.text for row in records.values()):
        notes.append("Listeners do not see the texts, unless you set show_texts.")
    notes += rounds.notes(before, after, anchors)
    return Added(len(after.stimuli) - len(before.stimuli), corpus.ignored, notes)


def put_clip(context: Context, experiment_id: str, system: str, utterance: str, upload: Uploaded) -> bool:
    """Adds or replaces one stimulus, or with the system PROMPT a prompt. Returns whether it is new."""
    if upload.is_zip:
        raise BadInput(f"{upload.name}: this is a zip; one stimulus needs one audio file")
    file = StimulusFile(clean_name(system), clean_name(utterance), upload.entries[0])
    before, _ = _store(context, _setup_to_edit(context, experiment_id), [file], {}, (), replacing=True)
    return (file.system, file.utterance) not in before.clips


def remove(context: Context, experiment_id: str, system: str, utterance: str | None) -> None:
    """One stimulus, or all of a system's."""

    def without(setup: Setup) -> Setup:
        gone = {key for key in setup.clips if key[0] == system and utterance in {key[1], None}}
        if not gone:
            raise NotFound(f"there is no audio for {system}/{utterance or '*'}")
        return replace(setup, clips={key: clip for key, clip in setup.clips.items() if key not in gone})

    edit(context, experiment_id, without)


def _setup_to_edit(context: Context, experiment_id: str) -> Setup:
    with context.db.read() as connection:
        return load_to_edit(connection, experiment_id)


def _prompt_files(
    table: UtteranceTable, records: Mapping[str, Utterance], audio: Sequence[StimulusFile], setup: Setup
) -> Iterator[StimulusFile]:
    """A prompt that is stored already need not come again, so that a table can be corrected by itself."""
    for name, record in records.items():
        if not record.prompt:
            continue
        try:
            entry = table.prompt_entry(record.prompt)
        except NoSuchFile:
            ending = f"/{slashed(record.prompt)}".replace("../", "")
            if name in setup.prompts and f"/{setup.prompts[name].filename}".endswith(ending):
                continue
            raise
        # In a folder that holds the table too, the prompts' paths start where the stimuli's do.
        folder = table.entry.path.parent if table.entry else None
        if folder and entry.file and audio and audio[0].entry.path.is_relative_to(folder):
            entry = replace(entry, path=folder / entry.path)
        yield StimulusFile(PROMPT, name, entry)


def _store(
    context: Context,
    setup: Setup,
    files: Sequence[StimulusFile],
    records: Mapping[str, Utterance],
    anchors: Sequence[str],
    *,
    replacing: bool,
) -> tuple[Setup, Setup]:
    """Returns the setup before and after. A prompt always replaces the stored one."""
    experiment_id = setup.experiment.id
    _refuse_early(context, setup, files)
    old = _check_round(context, setup, files, anchors)
    with context.audio.staging() as staging:
        clips = _measure_all(files, experiment_id, staging)

        def with_upload(stored: Setup) -> Setup:
            # The edit refuses to change an old system's clip, and has the better advice for that.
            new = {
                clip.key: clip
                for clip in clips
                if _is_new(clip, stored.clips.get(clip.key), replacing or clip.system in old)
            }
            changed = replace(
                stored,
                clips={**stored.clips, **new},
                utterances=utterances.merged(stored.utterances, records),
            )
            _check_room(changed.clips.keys(), changed.utterances)
            return changed if changed.grid.systems == stored.grid.systems else _with_steps(changed)

        return edit(context, experiment_id, with_upload, staging, anchors)


def _refuse_early(context: Context, setup: Setup, files: Sequence[StimulusFile]) -> None:
    """The checks that need no file to be decoded."""
    for file in files:
        check_file(file)
    stimuli = [file for file in files if file.system != PROMPT]
    prompts = {str(file.entry.location()): file.entry for file in files if file.system == PROMPT}
    limits = context.settings
    Corpus(stimuli, prompts=prompts).check_limits(
        max_files=limits.max_files, max_bytes=limits.max_upload_bytes
    )
    _check_room(setup.clips.keys() | {(file.system, file.utterance) for file in files}, ())


def _check_round(
    context: Context, setup: Setup, files: Sequence[StimulusFile], anchors: Sequence[str]
) -> set[str]:
    """What the files' names show already, if there are ratings. Returns the systems that cannot change."""
    keys = {(file.system, file.utterance) for file in files if file.system != PROMPT}
    with context.db.read() as connection:
        fixed = rounds.fixed_rounds(connection, setup.experiment)
        if old := {*rounds.old_systems(setup, fixed)}:
            rounds.require_unchanged({key for key in keys - setup.clips.keys() if key[0] in old})
            systems = {*setup.grid.systems, *(system for system, _ in keys)}
            rounds.next_addition(connection, setup, fixed, systems, anchors)
    return old


def _check_room(clips: Collection[Key], described: Collection[str]) -> None:
    systems = [system for system, _ in clips if system != PROMPT]
    utterances = {*described, *(utterance for _, utterance in clips)}
    for count, most, unit in (
        (len(set(systems)), MAX_SYSTEMS, "systems"),
        (len(systems), MAX_CLIPS, "clips"),
        (len(utterances), MAX_UTTERANCES, "utterances"),
    ):
        if count > most:
            raise TooLarge(f"{count:,} {unit} are more than the limit of {most:,} an experiment")


def _is_new(clip: Stimulus, stored: Stimulus | None, replacing: bool) -> bool:
    """The very same file again is harmless, so an upload can be retried."""
    if stored is None or stored.audio == clip.audio:
        return stored is None
    if not (replacing or isinstance(clip, Prompt)):
        raise Conflict(
            f"{clip.filename}: two files with one name; {clip.system}/{clip.utterance} is already there. "
            "Replace it by itself, or remove it first"
        )
    return True


def _with_steps(setup: Setup) -> Setup:
    """Reads steps from the systems' names, unless the experimenter has set others."""
    steps, stored = read_steps(setup.grid.systems), known(setup.systems, "step")
    if all(stored[name] == steps.get(name) for name in stored.keys() & setup.grid.utterances.keys()):
        return replace(setup, systems=with_attribute(System, setup.systems, "step", stored | steps))
    return setup


def _measure_all(files: Sequence[StimulusFile], experiment_id: str, staging: Staging) -> list[Stimulus]:
    """Names several bad files at once. A file that serves several times, as prompts do, is read once."""
    clips: list[Stimulus] = []
    measured: dict[str, tuple[str, Measures]] = {}
    faults: dict[str, Fault] = {}
    seconds = 0.0
    for file in files:
        name, origin = str(file.entry.path), str(file.entry.location())
        if origin not in measured and origin not in faults:
            try:
                digest = staging.add_chunks(file.entry.chunks())
                measured[origin] = digest, measure(staging.path(digest), name)
                seconds += measured[origin][1].seconds
            except TooLarge:
                raise
            except BadInput as error:
                faults[origin] = Fault((file.system, file.utterance), str(error))
        if seconds > MAX_HOURS * 3600:
            raise TooLarge(f"the audio lasts longer than the limit of {MAX_HOURS} hours an upload")
        if len(faults) == _MOST_NAMED:
            break
        if not faults:
            clips.append(_clip(file, experiment_id, *measured[origin]))
    if faults:
        raise BadFiles([*faults.values()])
    return clips


def _clip(file: StimulusFile, experiment_id: str, digest: str, measures: Measures) -> Stimulus:
    kind = Prompt if file.system == PROMPT else Stimulus
    return kind(
        **vars(measures),
        experiment_id=experiment_id,
        system=file.system,
        utterance=file.utterance,
        filename=str(file.entry.path).encode(errors="replace").decode(),
        audio=digest,
    )
