"""Kaldi's and ESPnet's data folders: wav.scp, text, utt2spk and their like."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from earmark.errors import BadInput, Unclear, file_errors
from earmark.formats.corpus.rows import Records, filled_lines, kaldi_pairs, line_error
from earmark.formats.corpus.sources import Entry, NoSuchFile, OnDisk, Source, slashed
from earmark.formats.names import clean_name
from earmark.formats.tables.sheets import File
from earmark.formats.text import check_size

MAX_UTTERANCE_BYTES = 20 * 2**20
_COLUMNS = {"text": "text", "utt2spk": "speaker", "utt2lang": "language"}
_BOOKKEEPING = re.compile(r"utt2(dur|num_\w+|uniq)|spk2utt")


def read_entry(entry: Entry) -> File:
    check_size(entry.size, entry.name, most_bytes=MAX_UTTERANCE_BYTES, kind="table of utterances")
    with file_errors(entry.name):
        return File(entry.name, entry.read())


def read_data_folder(entries: Sequence[Entry], name: str) -> Records:
    """Each utt2NAME or spk2NAME file becomes the column NAME."""
    files = {entry.path.name: entry for entry in entries if not _BOOKKEEPING.fullmatch(entry.path.name)}
    if not files.keys() & _COLUMNS:
        raise BadInput(f"{name}: not a Kaldi data folder, which has a file called text or utt2spk")
    records: dict[str, tuple[int, dict[str, str]]] = {}
    for file, entry in files.items():
        if file == "text" or re.fullmatch(r"utt2\w+", file):
            for at, utterance, cell in _pairs(entry):
                _, record = records.setdefault(utterance, (at, {"utterance": utterance}))
                record[_COLUMNS.get(file, file.removeprefix("utt2"))] = cell
    for file, entry in files.items():
        if re.fullmatch(r"spk2\w+", file):
            cells = {speaker: cell for _, speaker, cell in _pairs(entry)}
            for _, record in records.values():
                record.setdefault(file.removeprefix("spk2"), cells.get(record.get("speaker", ""), ""))
    return list(records.values())


def read_wav_scp(scp: Entry, source: Source) -> dict[str, Entry]:
    """Each utterance's audio. Kaldi would run a line that ends in a bar; here it is refused."""
    lines = list(_pairs(scp))
    for at, utterance, path in lines:
        if not path:
            raise line_error(scp.name, at, f"no path after {utterance!r}; a line is UTTERANCE PATH")
        if path.endswith("|") or path.startswith("|") or path == "-":
            cause = "a command, which Earmark never runs. Write the audio to files, and list their paths"
            raise line_error(scp.name, at, cause)
        if re.search(r"\.ark:\d+", path):
            raise line_error(scp.name, at, "a place in a Kaldi archive. Write the audio to files first")
    if not lines:
        raise BadInput(f"{scp.name}: no audio is listed; a line is UTTERANCE PATH")
    if scp.file and scp.file.with_name("segments").exists():
        raise BadInput(
            f"{scp.name}: `segments` beside it cuts these recordings into utterances, which Earmark does not "
            "do. Write one file for each utterance first"
        )
    start = OnDisk(_start_of_paths(scp.file, [path for _, _, path in lines])) if scp.file else None
    entries = {}
    for at, utterance, path in lines:
        try:
            entries[utterance] = start.entry(path) if start else source.linked(path, scp)
        except NoSuchFile as error:
            raise line_error(scp.name, at, str(error)) from error
    return entries


def _start_of_paths(scp: Path, paths: Sequence[str]) -> Path:
    """Kaldi's paths start at the recipe's folder: the working folder, or one above the list."""
    relative = [slashed(path) for path in paths[:50] if not slashed(path).is_absolute()]
    nearest = next((up for up in scp.resolve().parents if any((up / p).is_file() for p in relative)), None)
    in_working_folder = [path for path in relative if Path(path).is_file()]
    for path in in_working_folder:
        if nearest and (nearest / path).is_file() and not (nearest / path).samefile(path):
            raise Unclear(f"{scp}: {path} is both in {nearest} and in the working folder; write full paths")
    return Path() if in_working_folder else nearest or scp.parent


def _pairs(entry: Entry) -> Iterator[tuple[int, str, str]]:
    seen: dict[str, tuple[int, str]] = {}
    for at, key, value in kaldi_pairs(filled_lines(read_entry(entry).lines())):
        first, known = seen.setdefault(key := clean_name(key), (at, value))
        if known != value:
            raise line_error(entry.name, at, f"{key!r} has another value on line {first}")
        yield at, key, value
