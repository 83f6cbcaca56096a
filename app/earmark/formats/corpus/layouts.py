"""Which folder names a system. Folders inside a system's folder must never pass for systems."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import permutations
from pathlib import Path, PurePosixPath

from earmark.errors import BadInput
from earmark.formats.names import clean_name

LAYOUT = "The layout is SYSTEM/UTTERANCE.wav"
_ONLY_AUDIO = re.compile(r"wavs?|audios?", re.I)
_SPEAKER = re.compile(r"(spk|speaker)[_-]?\d+|p\d{3}", re.I)  # the last as in VCTK


def check_layout(files: Sequence[PurePosixPath], source: str, system: str | None) -> None:
    """The folders that hold the audio must lie side by side. `system` is the one that an upload names."""
    example = {file.parent: file for file in reversed(files)}
    folders = list(example)[::-1]
    enclosing = {above for folder in folders for above in folder.parents}
    for folder in folders:
        if folder in enclosing or not (folder.name or system):
            raise BadInput(f"{example[folder]}: not in a system's folder. {LAYOUT}")
    if len({folder.parent for folder in folders}) > 1:
        depth = next(
            at for at, names in enumerate(zip(*(f.parts for f in folders), strict=False)) if len({*names}) > 1
        )
        file = next(file for file in files if len(file.parts) > depth + 2)
        raise _nested(source, file, depth, files)
    if system and any(folder.name and clean_name(folder.name) != clean_name(system) for folder in folders):
        raise BadInput(
            f"{source}: its folders name the systems, such as {folders[-1].name}, but `system` says "
            f"{system}. Leave out `system`, or send that system's files in no folder"
        )


def check_not_one_system(files: Sequence[PurePosixPath], source: str) -> None:
    """SYSTEM/wav/ or SYSTEM/SPEAKER/ of a single system looks like an enclosing folder, but for its names.

    The paths start inside the folder or zip that was given.
    """
    names = {file.parent.name for file in files}
    if len(files[0].parts) > 2 and (
        all(map(_SPEAKER.fullmatch, names))
        or (len(names) == 1 and _ONLY_AUDIO.fullmatch(files[0].parent.name))
    ):
        nested = _nested(source, files[0], len(files[0].parts) - 3, files)
        raise BadInput(
            f"{nested}. If {files[0].parent.name} is a system, give its folder with none around it"
        )


def _nested(source: str, file: PurePosixPath, depth: int, files: Sequence[PurePosixPath]) -> BadInput:
    """`depth` is the place in the paths of what seems to be the system's folder."""
    system, *inner, name = file.parts[depth:]
    own_folders = {other.parent for other in files if other.parts[depth] == system}
    if len(own_folders) > 1:
        way_out = f"with the inner folder's name in theirs, as {system}/{'_'.join([*inner, name])}"
    else:
        way_out = f"as {system}/{name}"
    return BadInput(
        f"{source}: {PurePosixPath(system, *inner, name)} lies in a folder within a folder, and either "
        f"could be the system. {LAYOUT}, with all systems side by side. If {system} is the system, move each "
        f"system's files up into its own folder, {way_out}"
    )


def system_names(folders: Sequence[Path]) -> list[str]:
    """A folder's own name or, where several have it, as in SYSTEM/wav, the nearest that tells them apart.

    The first folder is the reference's.
    """
    paths = [folder.resolve() if ".." in folder.parts else folder.absolute() for folder in folders]
    endings = Counter(path.parts[at:] for path in set(paths) for at in range(len(path.parts)))
    homes = {
        path: next(up for up in (path, *path.parents) if endings[path.parts[len(up.parts) - 1 :]] == 1)
        for path in paths
    }
    for path, other in permutations(dict.fromkeys(own for own in paths if own != paths[0]), 2):
        if homes[path] != path and other.is_relative_to(homes[path]):
            raise BadInput(
                f"{path} and {other} may be two systems, or two speakers of {homes[path].name}. Score one "
                "speaker at a time, or give each system a folder with a name of its own"
            )
    return [clean_name(homes[path].name) or "test" for path in paths]


def subfolder_advice(folder: Path, suffixes: Collection[str]) -> str:
    """For a folder that holds no such file itself."""
    inner = sorted({file.parent for file in folder.glob("*/*") if file.suffix.lower() in suffixes})
    if not inner:
        return "Give one folder for each system"
    advice = f"Give the folders that hold the files, one for each system, such as {inner[0]}"
    return f"{advice}; if they are speakers, score one speaker at a time" if inner[1:] else advice
