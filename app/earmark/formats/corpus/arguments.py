"""Systems that are given one by one: as a file, a folder, a zip or a wav.scp, with or without NAME=."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import permutations
from pathlib import Path

from earmark.errors import BadInput, Unclear, file_errors
from earmark.formats.corpus.files import files_by_utterance, utterance_name, without_affixes
from earmark.formats.corpus.folders import arrange_one_system
from earmark.formats.corpus.kaldi import read_wav_scp
from earmark.formats.corpus.sources import Entry, OnDisk, Source, folder_entries
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES, StimulusFile, is_audio, name_utterances
from earmark.formats.names import clean_name

# The files of a folder that stand in for audio, such as F0 contours, by utterance.
StandIns = Callable[[Path], Mapping[str, Path]]


def is_folder_of_systems(source: OnDisk, paths: Sequence[str]) -> bool:
    """Whether the arguments are one folder or zip of systems, and not one argument for each system."""
    if len(paths) != 1:
        return False
    name, path = split_argument(source, paths[0])
    return not name and path.suffix.lower() != ".scp"


def is_single_file(path: Path) -> bool:
    """One clip, and not a folder, a zip or a list of clips."""
    return not path.is_dir() and path.suffix.lower() not in {".zip", ".scp"}


def split_argument(source: OnDisk, argument: str) -> tuple[str | None, Path]:
    """NAME=PATH, or a path alone. A path that exists, such as `lr=0.1`, is never split."""
    name, equals, path = argument.partition("=")
    if not (equals and name.strip() and path) or "/" in name or source.exists(argument):
        name, path = "", argument
    if not source.exists(path):
        raise BadInput(f"{source.resolve(path)}: no such file or folder")
    return clean_name(name) or None, source.resolve(path)


def name_systems(
    source: OnDisk, arguments: Sequence[str], reference: Path | None = None
) -> list[tuple[str, Path]]:
    """Each argument's system and path. Without NAME=, a system is named after its folder."""
    named = [split_argument(source, argument) for argument in arguments]
    homes = [_home(path) for name, path in named if not name]
    defaults = iter(system_names(homes, reference=reference and _home(reference)))
    return [(name or next(defaults), path) for name, path in named]


def read_systems(
    source: OnDisk,
    systems: Iterable[tuple[str, Path]],
    *,
    strip: Sequence[str] = (),
    stand_ins: StandIns = lambda _: {},
) -> list[StimulusFile]:
    """Each path is a file, a folder, a zip or a wav.scp of the system beside it."""
    files = []
    for system, path in systems:
        with file_errors(path):
            files += _read_system(source, system, path, strip, stand_ins)
    return name_utterances(files)


def scp_files(system: str, scp: Entry, source: Source, strip: Sequence[str]) -> list[StimulusFile]:
    return [
        StimulusFile(clean_name(system), without_affixes(name.replace("/", "_"), strip), entry)
        for name, entry in read_wav_scp(scp, source).items()
    ]


def _read_system(
    source: OnDisk, system: str, path: Path, strip: Sequence[str], stand_ins: StandIns
) -> list[StimulusFile]:
    def on_disk(files: Mapping[str, Path]) -> list[StimulusFile]:
        return [StimulusFile(system, name, Entry.on_disk(file)) for name, file in files.items()]

    if path.suffix.lower() == ".scp" and not path.is_dir():
        return scp_files(system, Entry.on_disk(path), source, strip)
    if is_single_file(path):
        return on_disk({utterance_name(path, strip): path})
    if path.is_dir() and (audio := files_by_utterance(path, AUDIO_SUFFIXES, strip=strip)):
        return on_disk(audio)
    if (path / "wav.scp").is_file():
        return _read_system(source, system, path / "wav.scp", strip, stand_ins)
    entries = [*filter(is_audio, folder_entries(path) if path.is_dir() else source.open_zip(path).entries)]
    others = stand_ins(path) if path.is_dir() else {}
    # Contours beside a wav/ folder are named after its clips. A stray notes.txt is not.
    if others and (not entries or others.keys() & {utterance_name(entry.path, strip) for entry in entries}):
        return on_disk(others)
    if not entries:
        raise BadInput(f"{path}: no audio files found")
    return arrange_one_system(entries, system, strip)


def system_names(folders: Sequence[Path], *, reference: Path | None = None) -> list[str]:
    """A folder's name or, where several have it or it is `wav`, the nearest above that tells them apart."""
    paths = [folder.resolve() if ".." in folder.parts else folder.absolute() for folder in folders]
    everything = {*paths, *([reference.absolute()] if reference else [])}
    endings = Counter(path.parts[at:] for path in everything for at in range(len(path.parts)))
    parents = Counter(path.parent for path in everything)
    homes = {}
    for folder, path in zip(folders, paths, strict=True):
        home = next(up for up in (path, *path.parents) if endings[path.parts[len(up.parts) - 1 :]] == 1)
        is_espnet = path.name == "wav" and folder.parent.name and parents[path.parent] == 1
        homes[path] = path.parent if home == path and is_espnet else home
    tests = [path for path in homes if not reference or path != reference.absolute()]
    for path, other in permutations(tests, 2):
        if homes[path] != path and other.is_relative_to(homes[path]):
            raise Unclear(
                f"{path} and {other} may be two systems, or two speakers of {homes[path].name}. Give "
                f"{homes[path]} for one system with its speakers, or each system as NAME=PATH"
            )
    return [clean_name(homes[path].name) or "test" for path in paths]


def _home(path: Path) -> Path:
    """The path whose name is the system's: a folder, `alder.scp` without its suffix, or a file's folder."""
    if path.is_dir():
        return path
    is_named = path.suffix.lower() in {".scp", ".zip"} and path.name != "wav.scp"
    return path.with_suffix("") if is_named else path.parent
