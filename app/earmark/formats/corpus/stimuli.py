"""A stimulus is one system's audio file for one utterance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from earmark.errors import BadInput
from earmark.formats.corpus.records import speaker_and_stem
from earmark.formats.corpus.sources import Entry

# Unreadable kinds are listed too, so that they are refused by name instead of passed over.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".sph"}
    | {".nist", ".caf", ".w64", ".rf64", ".m4a", ".mp4", ".aac", ".webm", ".wma"}
)
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class StimulusFile:
    system: str
    utterance: str
    entry: Entry
    speaker: str | None = None  # if its folder names one


def is_audio(entry: Entry) -> bool:
    return entry.path.suffix.lower() in AUDIO_SUFFIXES


def name_utterances(files: Sequence[StimulusFile]) -> list[StimulusFile]:
    """If speakers share a stem, every utterance is named SPEAKER_STEM. No two files then have one name."""
    spoken = {(file.utterance, file.speaker) for file in files if file.speaker}
    if len(spoken) > len({stem for stem, _ in spoken}):
        files = [replace(file, utterance=speaker_and_stem(file.speaker, file.utterance)) for file in files]
    distinct: dict[tuple[str, str], StimulusFile] = {}
    for file in files:
        if (twin := distinct.setdefault((file.system, file.utterance), file)).entry.name != file.entry.name:
            raise BadInput(
                f"{twin.entry.name} and {file.entry.name}: two files with one name, "
                f"{file.system}/{file.utterance}"
            )
    return list(distinct.values())


def check_file(file: StimulusFile) -> None:
    if file.entry.file and not file.entry.file.is_file():
        raise BadInput(f"{file.entry.file}: not a regular file, or a link to nothing")
    if not (is_plain_name(file.system) and is_plain_name(file.utterance)):
        raise BadInput(f"{str(file.entry.path)!r}: a name needs 1-{MAX_NAME_LENGTH} printable characters")


def is_plain_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and not any(c < " " or "\ud800" <= c <= "\udfff" for c in name)
