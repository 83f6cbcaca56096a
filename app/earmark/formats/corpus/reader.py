"""The one reader of corpora, for `score`, `create` and uploads."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from earmark.errors import BadInput, Unclear, file_errors
from earmark.formats.corpus.arguments import is_folder_of_systems, name_systems, read_systems, scp_files
from earmark.formats.corpus.corpus import Corpus, corpus_of
from earmark.formats.corpus.files import utterance_name
from earmark.formats.corpus.folders import (
    LAYOUT,
    arrange_one_system,
    arrange_systems,
    check_upload_is_one_system,
)
from earmark.formats.corpus.sources import Entry, OnDisk, Source, Uploaded, find_folder, folder_entries
from earmark.formats.corpus.stimuli import (
    StimulusFile,
    check_file,
    is_audio,
    name_utterances,
)
from earmark.formats.corpus.utterances import TABLE_SUFFIXES, UtteranceTable, is_table_name, read_utterances
from earmark.formats.names import clean_name, default_reference, in_order, natural_key
from earmark.formats.tables.table import some_of

_PROMPT_FOLDER = re.compile(r"prompts?([-_ ]?(wavs?|audios?))?", re.I)


def read_corpus(
    source: Source,
    *paths: str,
    utterances: UtteranceTable | None = None,
    system: str | None = None,
    find_texts: bool = False,
    reference: str | None = None,
    strip: Sequence[str] = (),
    require_prompts: bool = True,
) -> Corpus:
    """An upload, or one path of a folder or zip of systems, or a path for each system.

    With an upload, a path names its folder of systems.
    `system` names an upload's one system. `reference` keeps that system though its clips are the prompts.
    Without `utterances`, a table among the audio is used; see `is_table_name`.
    """
    with file_errors(paths[0] if paths else "the upload"):
        if isinstance(source, OnDisk) and not is_folder_of_systems(source, paths):
            found = Corpus(read_systems(source, name_systems(source, paths), strip=strip), table=utterances)
        else:
            found = _read_tree(source, paths, utterances, system, find_texts, reference, strip)
    for file in found.files:
        check_file(file)
    corpus = corpus_of(found.files, found.table, require_prompts=require_prompts)
    return replace(corpus, ignored=found.ignored, notes=found.notes + corpus.notes)


def _read_tree(
    source: Source,
    paths: Sequence[str],
    table: UtteranceTable | None,
    system: str | None,
    find_texts: bool,
    reference: str | None,
    strip: Sequence[str],
) -> Corpus:
    """The files and the table in a folder or an upload. The records are not filled yet."""
    is_upload = isinstance(source, Uploaded)
    if isinstance(source, OnDisk) and not source.resolve(paths[0]).is_dir():
        source = source.open_zip(source.resolve(paths[0]))
    if isinstance(source, Uploaded) and not source.is_zip:
        return _read_single_file(source, table, system, is_upload)
    name = source.name if isinstance(source, Uploaded) else str(source.resolve(paths[0]))
    entries = source.entries if isinstance(source, Uploaded) else folder_entries(Path(name))
    entries = sorted(entries, key=lambda entry: natural_key(str(entry.path)))
    entries, above, notes = _in_folder(entries, paths[0] if is_upload and paths else "", name)
    audio = [*filter(is_audio, entries)]
    if table is None and (found := _table_among(entries, find_texts) or _table_among(above, find_texts)):
        table = read_utterances(found, source)
    lists = _lists_among(entries, audio)
    files = [
        file
        for scp in lists
        for file in scp_files(system or scp.path.parent.name or "test", scp, source, strip)
    ]
    if listed := {file.entry.location() for file in files}:
        audio = [entry for entry in audio if entry.location() not in listed]
    audio, prompt_notes = _without_prompts(audio, table, reference)
    notes += prompt_notes
    if audio and system:
        check_upload_is_one_system(audio, name, clean_name(system))
        files += arrange_one_system(audio, clean_name(system), strip)
    elif audio:
        files += arrange_systems(audio, name, table.utterances if table else {}, strip)
        if len({file.system for file in files}) > 1 and len({file.utterance for file in files}) == len(files):
            notes.append(
                "No two systems share an utterance. If they are speakers, give their folder as NAME=PATH."
            )
    used = {entry.location() for entry in (*lists, table and table.entry) if entry}
    ignored = [str(e.path) for e in entries if not is_audio(e) and e.location() not in used]
    if not files and not (is_upload and table):
        hint = f" ({ignored[0]} is not audio)" if ignored else ""
        raise BadInput(f"{name}: no audio files found{hint}. {LAYOUT}")
    return Corpus(name_utterances(files), table=table, ignored=ignored, notes=notes)


def _in_folder(entries: list[Entry], path: str, zip_name: str) -> tuple[list[Entry], list[Entry], list[str]]:
    """The files under `path`, those in the folders above it, and notes. A zip without it is its content."""
    if not path:
        return entries, [], []
    if (folder := find_folder(entries, path)) is None:
        return entries, [], [f"{zip_name} has no folder {path}, so all of its audio was read."]
    inside = [entry for entry in entries if entry.path.is_relative_to(folder)]
    above = [entry for entry in entries if entry.path.parent in folder.parents]
    outside = sum(map(is_audio, entries)) - sum(map(is_audio, inside))
    notes = [f"The systems were read from {folder} only. Audio files elsewhere in {zip_name}: {outside:,}."]
    return inside, above, notes if outside else []


def _read_single_file(
    source: Uploaded, table: UtteranceTable | None, system: str | None, is_upload: bool
) -> Corpus:
    (entry,) = source.entries
    suffix = entry.path.suffix.lower()
    if suffix == ".scp":
        return Corpus(scp_files(system or "test", entry, source, ()), table=table)
    if system:
        return Corpus([StimulusFile(clean_name(system), utterance_name(entry.path), entry)], table=table)
    if is_upload and not table and (suffix in TABLE_SUFFIXES or entry.path.name == "text"):
        return Corpus([], table=replace(read_utterances(entry), source=None))
    advice = "Send a zip of SYSTEM/UTTERANCE.wav, or name this file's `system`" if is_upload else LAYOUT
    raise BadInput(f"{source.name}: not a zip{'' if is_upload else ' or a folder'}. {advice}")


def _table_among(entries: Sequence[Entry], find_texts: bool) -> Entry | None:
    """The one that is nearest the top. A table of utterances comes before a file of texts."""
    found = [entry for entry in entries if is_table_name(entry.path)]
    found = found or [entry for entry in entries if is_table_name(entry.path, texts=find_texts)]
    depth = min((len(entry.path.parts) for entry in found), default=0)
    if (nearest := [entry for entry in found if len(entry.path.parts) == depth])[1:]:
        raise Unclear(f"{some_of([e.name for e in nearest])} could each be the table of utterances; keep one")
    return next(iter(nearest), None)


def _lists_among(entries: Sequence[Entry], audio: Sequence[Entry]) -> list[Entry]:
    """Each wav.scp that stands for a system. One that lies with its audio, as ESPnet's does, adds nothing."""
    with_audio = {above for folder in {e.path.parent for e in audio} for above in (folder, *folder.parents)}
    return [
        entry for entry in entries if entry.path.name == "wav.scp" and entry.path.parent not in with_audio
    ]


def _without_prompts(
    audio: Sequence[Entry], table: UtteranceTable | None, reference: str | None
) -> tuple[list[Entry], list[str]]:
    """Leaves out the folders of prompts. A system's folder stays, even if its clips serve as prompts too."""
    folders: dict[PurePosixPath, list[Entry]] = defaultdict(list)
    for entry in audio:
        folders[entry.path.parent].append(entry)
    prompted = table.utterances_by_prompt() if table else {}
    places = {path.parent for path in prompted}
    suspects = {folder for folder, entries in folders.items() if entries[0].location().parent in places}
    spoken = {utterance_name(entry.path) for entry in audio if entry.path.parent not in suspects}
    spoken |= set(table.utterances if table else ())
    siblings = Counter(folder.parent for folder in folders)

    def holds_prompts(folder: PurePosixPath) -> bool:
        if _PROMPT_FOLDER.fullmatch(folder.name) and folder.name != reference:
            # Beside the systems, and unknown to the table, it is a system: a similarity test's reference.
            return folder in suspects or (siblings[folder.parent] == 1 and len(folders) > 1)
        if folder not in suspects or reference in folder.parts or default_reference(folder.parts[-2:]):
            return False
        # A system's clip is named after an utterance, and is not that utterance's prompt.
        clips = {utterance_name(entry.path): entry.location() for entry in folders[folder]}
        outputs = [name for name in clips.keys() & spoken if name not in prompted.get(clips[name], ())]
        return len(outputs) <= len(clips) / 2

    if not (left_out := set(filter(holds_prompts, folders))):
        return list(audio), []
    note = f"The audio in {some_of(in_order(map(str, left_out)))} is taken for prompts, not for a system."
    return [entry for entry in audio if entry.path.parent not in left_out], [note]
