"""A corpus as it was read: its files, the records of its utterances and systems, and a summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from earmark.errors import TooLarge
from earmark.formats.audio.decoding import check_file_size
from earmark.formats.corpus.records import System, Utterance
from earmark.formats.corpus.sources import Entry, NoSuchFile
from earmark.formats.corpus.steps import read_steps
from earmark.formats.corpus.stimuli import StimulusFile
from earmark.formats.corpus.utterances import UtteranceTable
from earmark.formats.names import in_order, natural_key
from earmark.formats.tables.table import some_of


@dataclass(frozen=True)
class Corpus:
    files: list[StimulusFile]
    utterances: dict[str, Utterance] = field(default_factory=dict)  # every one that has audio
    systems: dict[str, System] = field(default_factory=dict)
    prompts: dict[str, Entry] = field(default_factory=dict)  # by Utterance.prompt
    table: UtteranceTable | None = None  # also has the rows of utterances without audio
    ignored: list[str] = field(default_factory=list)  # visible files that are not named like audio
    notes: list[str] = field(default_factory=list)  # what was assumed or left out

    def check_limits(self, *, max_files: int, max_bytes: int) -> None:
        entries = [*(file.entry for file in self.files), *self.prompts.values()]
        check_entries(entries, max_files=max_files, max_bytes=max_bytes)

    def summary(self) -> list[str]:
        """What was found, as lines to print."""
        lines = self._audio_lines() if self.files else []
        if self.table:
            lines += [*self._table_lines(self.table), *self.table.notes]
        return lines + self.notes

    def _audio_lines(self) -> list[str]:
        clips = Counter(file.system for file in self.files)
        complete = set(clips.values()) == {len(self.utterances)}
        systems = [name if complete else f"{name} ({clips[name]})" for name in self.systems]
        lines = [
            f"Found {_count(len(self.files), 'clip')} of {_count(len(self.utterances), 'utterance')}, "
            f"from {_count(len(clips), 'system')}: {some_of(systems, 12)}."
        ]
        if speakers := in_order(file.speaker for file in self.files if file.speaker):
            lines.append(f"The folders in the systems' folders are speakers: {some_of(speakers)}.")
        if steps := [f"{s.name} = {s.step}" for s in self.systems.values() if s.step is not None]:
            lines.append(f"Taken for checkpoints, with these training steps: {some_of(steps)}.")
        return lines

    def _table_lines(self, table: UtteranceTable) -> list[str]:
        utterances = (self.utterances or table.utterances).values()
        counts = {
            "text": sum(1 for utterance in utterances if utterance.text),
            "speaker": len({utterance.speaker for utterance in utterances} - {None}),
            "prompt": len({utterance.prompt for utterance in utterances} - {None}),
            "language": len({utterance.language for utterance in utterances} - {None}),
        }
        found = [_count(count, unit) for unit, count in counts.items() if count]
        if columns := list(dict.fromkeys(column for utterance in utterances for column in utterance.columns)):
            found.append(f"the column{'s' if columns[1:] else ''} {some_of(columns)}")
        lines = [f"Read {', '.join(found)} from {table.name}."]
        for name in ("text", "prompt"):
            if counts[name] and (lacking := [u.name for u in utterances if not getattr(u, name)]):
                lines.append(f"There is no {name} for {some_of(lacking)}.")
        return lines


def check_entries(entries: Sequence[Entry], *, max_files: int, max_bytes: int) -> None:
    if len(entries) > max_files:
        raise TooLarge(f"{len(entries)} audio files are more than the limit of {max_files}")
    for entry in entries:
        check_file_size(entry.size, str(entry.path))
    if (total := sum(entry.size for entry in entries)) > max_bytes:
        raise TooLarge(
            f"the audio unpacks to {total / 2**20:.0f} MB, past the limit of {max_bytes // 2**20} MB"
        )


def corpus_of(
    files: Sequence[StimulusFile], utterances: UtteranceTable | None = None, *, require_prompts: bool = True
) -> Corpus:
    """Fills the records of these files' utterances and systems."""
    files = sorted(files, key=lambda file: (natural_key(file.system), natural_key(file.utterance)))
    speakers = {file.utterance: file.speaker for file in files if file.speaker}
    names = in_order(file.utterance for file in files)
    listed = {name: _listed(utterances, name, speakers.get(name)) for name in names} if utterances else {}
    if utterances and files and not any(listed.values()):
        raise utterances.mismatch(names)
    records = {}
    for name in names:
        record = listed.get(name) or Utterance(name)
        records[name] = record if record.speaker else replace(record, speaker=speakers.get(name))
    prompts, missing = {}, []
    for prompt in dict.fromkeys(record.prompt for record in records.values()):
        try:
            if utterances and prompt:
                prompts[prompt] = utterances.prompt_entry(prompt)
        except NoSuchFile as error:
            if require_prompts:
                raise
            missing.append(error)
    notes = [f"{_count(len(missing), 'prompt')} cannot be found. {missing[0]}."] if missing else []
    steps = read_steps(system_order := in_order(file.system for file in files))
    systems = {name: System(name, step=steps.get(name)) for name in system_order}
    return Corpus(files, records, systems, prompts, utterances, notes=notes)


def _listed(table: UtteranceTable, name: str, speaker: str | None) -> Utterance | None:
    """A row named by the stem alone serves every speaker's folder, except for its speaker and prompt."""
    if found := table.find(name):
        return found
    shared = table.find(name.removeprefix(f"{speaker}_")) if speaker else None
    return shared and replace(shared, name=name, speaker=None, prompt=None)


def _count(count: int, unit: str) -> str:
    return f"{count:,} {unit}" if count == 1 else f"{count:,} {unit}s"
