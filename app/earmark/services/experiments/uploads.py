"""Adding audio to an experiment, all or nothing, and taking it out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from earmark.errors import BadInput, Conflict, NotFound, TooLarge
from earmark.formats.corpus.stimuli import Found, StimulusFile, find_in_folder, find_in_upload
from earmark.report.ingest.ratings import MAX_SYSTEMS
from earmark.services.core import erasure
from earmark.services.core.context import Context
from earmark.services.core.erasure import lock_files
from earmark.services.core.records import Stimulus, load_experiment, load_stimuli
from earmark.services.experiments import lifecycle
from earmark.services.playback.measuring import measure
from earmark.storage.files.audio_store import Staging
from earmark.storage.schema import stimuli

MAX_CLIPS = 100_000  # in one experiment
MAX_HOURS = 100  # in one upload: packed silence takes no room, but as long to check as speech

_MOST_NAMED = 10


@dataclass(frozen=True)
class Added:
    added: int
    ignored: list[str]  # files that are not named like audio


def remove(context: Context, experiment_id: str, system: str, utterance: str | None) -> None:
    """One stimulus, or all of a system's."""
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        lifecycle.require_no_ratings(connection, experiment, "stimuli")
        delete = stimuli.delete().where(stimuli.c.experiment_id == experiment.id, stimuli.c.system == system)
        if utterance is not None:
            delete = delete.where(stimuli.c.utterance == utterance)
        if not (digests := connection.execute(delete.returning(stimuli.c.audio)).scalars().all()):
            raise NotFound(f"there is no audio for {system}/{utterance or '*'}")
        lifecycle.refresh(connection, experiment)
        erasure.begin(connection, files=digests)
    erasure.finish(context)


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
        lifecycle.require_no_ratings(connection, load_experiment(connection, experiment_id), "stimuli")
        _check_room([*load_stimuli(connection, experiment_id), *found.files])
    with context.audio.staging() as staging:
        checked = _check_all(found, experiment_id, staging)
        with context.db.write() as connection:
            experiment = load_experiment(connection, experiment_id, lock=True)
            lifecycle.require_no_ratings(connection, experiment, "stimuli")
            present = {clip.key: clip for clip in load_stimuli(connection, experiment.id)}
            _check_room([*present.values(), *checked])
            if new := [clip for clip in checked if _is_new(clip, present)]:
                connection.execute(stimuli.insert(), [asdict(clip) for clip in new])
                lifecycle.refresh(connection, experiment)
                lock_files(connection)
                staging.keep()
    return Added(len(new), found.ignored)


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
