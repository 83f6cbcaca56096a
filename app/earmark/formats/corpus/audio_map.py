"""Audio whose system and utterance come from a map, as in a webMUSHRA config, and not from its folders."""

import os
from dataclasses import replace

from earmark.errors import BadInput, Fault, file_errors
from earmark.formats.corpus.corpus import Corpus, corpus_of
from earmark.formats.corpus.sources import Source, Uploaded, slashed
from earmark.formats.corpus.stimuli import StimulusFile, is_audio
from earmark.formats.corpus.utterances import UtteranceTable
from earmark.formats.tables.table import some_of

AudioMap = dict[str, dict[str, str]]  # paths by system and utterance


def find_mapped(source: Source, audio: AudioMap) -> tuple[list[StimulusFile], list[Fault]]:
    """The files that are there, and a fault at the system and utterance of each that is not."""
    paths = {(system, name): path for system in audio for name, path in audio[system].items()}
    # A zip may start at any of the folders that hold all the files.
    shared = os.path.commonprefix([slashed(path).parent.parts for path in paths.values()])  # noqa: RUF071
    in_zip = {entry.path.parts: entry for entry in source.entries} if isinstance(source, Uploaded) else {}
    files, faults = [], []
    for key, path in paths.items():
        try:
            with file_errors(path):
                files.append(StimulusFile(*key, source.entry(path)))
        except BadInput as error:
            tails = (slashed(path).parts[start:] for start in range(len(shared) + 1))
            if entry := next(filter(None, map(in_zip.get, tails)), None):
                files.append(StimulusFile(*key, replace(entry, path=slashed(path))))
            else:
                faults.append(Fault(key, str(error)))
    return files, faults


def read_mapped(upload: Uploaded, audio: AudioMap, table: UtteranceTable | None) -> Corpus | None:
    """Those of the map's files that the upload has. None if it has none of them."""
    files, faults = find_mapped(upload, audio)
    if not files:
        return None
    corpus = corpus_of(files, table)
    notes = ["The clips are named as in the file that this experiment was made from."]
    if faults:
        lacking = some_of([audio[str(fault.path[0])][str(fault.path[1])] for fault in faults], 3)
        notes.append(f"It also names files that are not in this upload: {lacking}.")
    used = {entry.read for entry in (*(file.entry for file in files), *corpus.prompts.values())}
    if others := [str(entry.path) for entry in upload.entries if is_audio(entry) and entry.read not in used]:
        notes.append(f"Left out, since it does not name them: {some_of(others, 3)}.")
    return replace(corpus, notes=notes + corpus.notes)
