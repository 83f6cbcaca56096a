"""The user's table of utterances: each one's text, speaker, prompt, language and further columns."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike, fspath
from pathlib import PurePath, PurePosixPath

from earmark.errors import BadInput
from earmark.formats.corpus.ids import is_clip, path_parts
from earmark.formats.corpus.kaldi import MAX_UTTERANCE_BYTES, read_data_folder, read_entry
from earmark.formats.corpus.records import Utterance, speaker_and_stem
from earmark.formats.corpus.rows import Records, line_error, name_and_text, name_column, read_records, trim
from earmark.formats.corpus.sources import Entry, NoSuchFile, OnDisk, Source
from earmark.formats.names import clean_name, in_order
from earmark.formats.tables.sheets import TABLES, File, TableSource
from earmark.formats.tables.table import is_missing, some_of
from earmark.formats.text import check_size

TABLE_SUFFIXES = {*TABLES, ".txt", ".lst", ".json", ".jsonl", ".ndjson", ".yaml", ".yml"}
_HEADINGS = {  # the likeliest first
    "speaker": ("speaker", "speaker_id", "speaker_name", "spk", "spk_id"),
    "prompt": ("prompt", "prompt_audio", "prompt_wav", "prompt_path", "prompt_file", "prompt_speech"),
    "language": ("language", "lang", "locale"),
}
_FIELDS = ("text", *_HEADINGS)


@dataclass(frozen=True)
class UtteranceTable:
    name: str
    utterances: Mapping[str, Utterance]
    notes: Sequence[str] = ()  # what was assumed or left out
    source: Source | None = None  # where the prompts are
    entry: Entry | None = None  # the table's file, if it lies in `source`
    aliases: Mapping[str, str] = field(default_factory=dict)  # from SPEAKER_STEM to the name in the table

    def find(self, name: str) -> Utterance | None:
        found = self.utterances.get(name) or self.utterances.get(self.aliases.get(name, ""))
        return found and replace(found, name=name)

    def matching(self, names: Collection[str]) -> dict[str, Utterance]:
        """A corpus's table may hold many more than these. Without names, all are kept."""
        found = {name: utterance for name in names or self.utterances if (utterance := self.find(name))}
        if not found:
            raise self.mismatch(names)
        return found

    def mismatch(self, names: Collection[str]) -> BadInput:
        return BadInput(
            f"{self.name}: its lines start with {some_of(list(self.utterances), 3)}, but the utterances are "
            f"{some_of(in_order(names), 3)}; start each line with the name of its audio file"
        )

    def prompt_entry(self, prompt: str) -> Entry:
        """Raises NoSuchFile if the prompt is not there."""
        try:
            if self.source is None:
                raise NoSuchFile(f"{prompt} did not come with it; send both in one zip")
            return self.source.linked(prompt, self.entry)
        except NoSuchFile as error:
            raise NoSuchFile(f"{self.name}: the prompt {error}") from error

    def utterances_by_prompt(self) -> dict[PurePosixPath, set[str]]:
        """By the location of each prompt that exists."""
        by_path: dict[str | None, set[str]] = defaultdict(set)
        found: dict[PurePosixPath, set[str]] = defaultdict(set)
        for name, utterance in self.utterances.items():
            by_path[utterance.prompt].add(name)
        for prompt in filter(None, by_path):
            with suppress(NoSuchFile):
                found[self.prompt_entry(prompt).location()] |= by_path[prompt]
        return found


def read_utterances(table: TableSource | File | Entry, source: Source | None = None) -> UtteranceTable:
    """A path leads into `source`, to a file or a Kaldi data folder. No prompt is opened."""
    if isinstance(table, str | PathLike):
        table, source = fspath(table), source or OnDisk()
        if (folder := source.folder(table)) or (isinstance(source, OnDisk) and source.is_folder(table)):
            return _table(table, read_data_folder(folder, table), source, folder[0])
        if isinstance(source, OnDisk) and not (source.exists(table) and source.resolve(table).is_file()):
            # A pipe, or a mistake that File.read names.
            return read_utterances(File.read(source.resolve(table)), source)
        table = source.linked(table)
    if isinstance(table, Entry):
        return _table(table.name, read_records(read_entry(table)), source, table)
    file = table if isinstance(table, File) else File.read(table, frame_name="the DataFrame of utterances")
    check_size(len(file.data), file.name, most_bytes=MAX_UTTERANCE_BYTES, kind="table of utterances")
    return _table(file.name, read_records(file), source, None)


def is_table_name(path: PurePath, *, texts: bool = False) -> bool:
    """Whether a file among the audio is used as its table. `texts` adds texts.* and prompts.*."""
    name = path.name.lower()
    if texts and name.startswith(("texts.", "prompts.")):
        return not is_clip(name)
    return name == "meta.lst" or name in {f"utterances{suffix}" for suffix in TABLE_SUFFIXES}


def _table(name: str, records: Records, source: Source | None, entry: Entry | None) -> UtteranceTable:
    columns, further, notes = _choose_columns(name, records)
    by_stem: dict[str, list[tuple[int, str, Utterance]]] = defaultdict(list)
    for line, cells in records:
        *folders, stem = map(clean_name, path_parts(trim(cells.get(columns["name"], ""))))
        utterance = _utterance(stem, cells, columns, further)
        if utterance == Utterance(stem) or (stem and not stem.strip("-:")):  # Markdown has a row of dashes
            continue
        if not stem:
            raise line_error(name, line, "the utterance's name is empty")
        by_stem[stem].append((line, utterance.speaker or "".join(folders[-1:]), utterance))
    if not by_stem:
        raise BadInput(f"{name}: no texts found; each line needs an utterance's name, then its text")

    found: dict[str, tuple[int, Utterance]] = {}
    aliases, varying = {}, set[str]()
    for stem, rows in by_stem.items():
        # One stem under two speakers is two utterances, named as their files in SYSTEM/SPEAKER/ are.
        apart = len({row[2].speaker for row in rows} - {None}) > 1 or len({row[2].text for row in rows}) > 1
        for line, speaker, utterance in rows:
            long_name = speaker_and_stem(speaker, stem)
            aliases[long_name] = key = long_name if apart else stem
            first, known = found.setdefault(key, (line, replace(utterance, name=key)))
            if differing := [f for f in _FIELDS if getattr(known, f) != getattr(utterance, f)]:
                cause = f"{stem!r} has another {differing[0]} on line {first}"
                raise line_error(name, line, f"{cause}; each line starts with the name of its audio file")
            varying |= {column for column, _ in known.columns.items() ^ utterance.columns.items()}
    utterances = {key: utterance for key, (_, utterance) in found.items()}
    if varying:
        notes.append(f"Left out of {name}, as they vary within an utterance: {some_of(in_order(varying))}.")
        for key, utterance in utterances.items():
            kept = {column: cell for column, cell in utterance.columns.items() if column not in varying}
            utterances[key] = replace(utterance, columns=kept)
    return UtteranceTable(name, utterances, notes, source, entry, aliases)


def _choose_columns(name: str, records: Records) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """The column behind each field; the further columns with the names that they keep; and notes."""
    present = dict.fromkeys(column for _, cells in records for column in cells if column)
    columns, notes = {}, []
    for field_name, headings in _HEADINGS.items():
        candidates = [heading for heading in headings if heading in present]
        if field_name == "prompt":  # the word also means the text, or an instruction to the model
            candidates = [c for c in candidates if any(is_clip(trim(r.get(c, ""))) for _, r in records)]
        if candidates:
            columns[field_name] = candidates[0]
    others = [column for column in present if column not in columns.values()]
    if pair := name_and_text(others):
        columns["name"], columns["text"] = pair
    elif only_name := name_column(others):
        columns["name"] = only_name
    elif records:
        raise BadInput(f"{name}: no column named utterance; it has {some_of(others)}")
    further = {c: c for c in others if c not in columns.values() and c not in (*_FIELDS, "recording")}
    if "prompt" in others and "prompt" not in columns.values() and any(r.get("prompt") for _, r in records):
        further["prompt"] = "prompt_text"
        notes.append(f"The column `prompt` of {name} names no audio file, so it is kept as `prompt_text`.")
    if "recording" in others:
        notes.append(f"The recordings that {name} lists are no system, unless their folder is given as one.")
    return columns, further, notes


def _utterance(
    name: str, cells: Mapping[str, str], columns: Mapping[str, str], further: Mapping[str, str]
) -> Utterance:
    text, speaker, prompt, language = (trim(cells.get(columns.get(f, " "), "")) for f in _FIELDS)
    return Utterance(
        name,
        text or None,
        None if is_missing(speaker) else clean_name(speaker),
        None if is_missing(prompt) else prompt,
        None if is_missing(language) and language != "nan" else language,  # nan is Min Nan's code
        {kept: cell for column, kept in further.items() if (cell := trim(cells.get(column, "")))},
    )
