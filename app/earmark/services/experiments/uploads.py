"""Adding audio to an experiment, all or nothing, and taking it out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from earmark.errors import BadInput, Conflict, NotFound, TooLarge
from earmark.formats.corpus.stimuli import Found, StimulusFile, find_in_folder, find_in_upload
from earmark.report.ingest.ratings import MAX_SYSTEMS
from earmark.services.core.context import Context
from earmark.services.core.queries import has_ratings, load_setup
from earmark.services.core.records import Setup, Stimulus
from earmark.services.experiments.editing import edit, fixed_by_ratings
from earmark.services.playback.measuring import measure
from earmark.storage.files.audio_store import Staging

MAX_CLIPS = 100_000  # in one experiment
MAX_HOURS = 100  # in one upload: packed silence takes no room, but as long to check as speech

_MOST_NAMED = 10


@dataclass(frozen=True)
class Added:
    added: int
    ignored: list[str]  # files that are not named like audio


def remove(context: Context, experiment_id: str, system: str, utterance: str | None) -> None:
    """One stimulus, or all of a system's."""

    def without(setup: Setup) -> Setup:
        kept = {
            (s, u): clip for (s, u), clip in setup.clips.items() if s != system or utterance not in {u, None}
        }
        if len(kept) == len(setup.clips):
            raise NotFound(f"there is no audio for {system}/{utterance or '*'}")
        return replace(setup, clips=kept)

    edit(context, experiment_id, without)


def add_path(context: Context, experiment_id: str, path: Path) -> Added:
    try:
        if path.is_dir():
            return add_found(context, experiment_id, find_in_folder(path))
        with path.open("rb") as file:
            return add_found(context, experiment_id, find_in_upload(file, str(path), None))
    except OSError as error:
        raise BadInput(f"{error.filename or path}: {error.strerror}") from error


def add_found(context: Context, experiment_id: str, found: Found) -> Added:
    found.check_limits(max_files=context.settings.max_files, max_bytes=context.settings.max_upload_bytes)
    with context.db.read() as connection:  # before the slow part, to refuse quickly
        _check_room([*load_setup(connection, experiment_id).stimuli, *found.files])
        if has_ratings(connection, experiment_id):
            raise fixed_by_ratings("stimuli")
    with context.audio.staging() as staging:
        checked = _check_all(found, experiment_id, staging)

        def added(setup: Setup) -> Setup:
            _check_room([*setup.stimuli, *checked])
            return replace(
                setup, clips={**setup.clips, **{c.key: c for c in checked if _is_new(c, setup.clips)}}
            )

        before, after = edit(context, experiment_id, added, staging)
    return Added(len(after.stimuli) - len(before.stimuli), found.ignored)


def _check_room(clips: Sequence[Stimulus | StimulusFile]) -> None:
    for names, most, unit in (
        ({clip.system for clip in clips}, MAX_SYSTEMS, "systems"),
        ({(clip.system, clip.utterance) for clip in clips}, MAX_CLIPS, "clips"),
    ):
        if len(names) > most:
            raise TooLarge(f"{len(names):,} {unit} are more than the limit of {most:,} an experiment")


def _is_new(clip: Stimulus, present: Mapping[tuple[str, str], Stimulus]) -> bool:
    """The very same file again is harmless, so an upload can be retried."""
    twin = present.get(clip.key)
    if twin and twin.audio != clip.audio:
        raise Conflict(
            f"{clip.filename}: two files with one name; {clip.system}/{clip.utterance} is already there. "
            "Remove it first to replace it"
        )
    return twin is None


def _check_all(found: Found, experiment_id: str, staging: Staging) -> list[Stimulus]:
    """Names several bad files at once, to save the experimenter a round for each."""
    checked, faults, seconds = [], [], 0.0
    for file in found.files:
        try:
            checked.append(_check(file, experiment_id, staging))
        except BadInput as fault:
            faults.append(fault)
            if len(faults) == _MOST_NAMED:
                break
        else:
            if (seconds := seconds + checked[-1].seconds) > MAX_HOURS * 3600:
                raise TooLarge(f"the audio lasts longer than the limit of {MAX_HOURS} hours an upload")
    if faults:
        raise type(faults[0])("\n".join(map(str, faults)))
    return checked


def _check(file: StimulusFile, experiment_id: str, staging: Staging) -> Stimulus:
    name, digest = str(file.entry.path), staging.add_chunks(file.entry.chunks())
    return Stimulus(
        **asdict(measure(staging.path(digest), name)),
        experiment_id=experiment_id,
        system=file.system,
        utterance=file.utterance,
        filename=name.encode(errors="replace").decode(),
        audio=digest,
    )
