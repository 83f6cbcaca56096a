"""Takes users' recordings through the vocoder, in processes that may crash."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from earmark.errors import BadInput, TooLarge, undefined_as_bad_input
from earmark.formats.audio.decoding import Audio, read_audio
from earmark.formats.corpus.files import files_by_utterance, utterance_name
from earmark.offline.isolation import Progress, allowance, process_count, run_isolated, time_limit

_MOST_SECONDS = 120  # WORLD keeps 200 spectra a second

Result = TypeVar("Result")


def named_files(
    path: Path, suffixes: Collection[str], strip: Sequence[str] = (), *, ranked: bool = False
) -> dict[str, Path]:
    """One file, or those of a folder, by utterance. Contours are `ranked` by suffix; audio is not."""
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder")
    if not path.is_dir():
        return {utterance_name(path, strip): path}
    if not (found := files_by_utterance(path, suffixes, strip=strip, ranked=ranked)):
        raise BadInput(f"{path}: no {'contour' if ranked else 'audio'} files directly in this folder")
    return found


def vocode_each(
    work: Callable[[Path], Result], recordings: Sequence[Path], *, jobs: int | None, progress: Progress
) -> list[Result]:
    """The results in the recordings' order. `work` must not return None, which stands for a crash."""
    batches = [[path] for path in dict.fromkeys(recordings)]
    results: dict[Path, Result] = {}
    for path, result in run_isolated(work, batches, processes=process_count(jobs)):
        if result is None:
            raise BadInput(f"{path}: the vocoder crashed, or ran out of time, on this file")
        results[path] = result
        progress(len(results), len(batches))
    return [results[path] for path in recordings]


@contextmanager
def recording_to_vocode(path: Path, *, passes: int = 1) -> Iterator[Audio]:
    """Reads the recording, and limits the block's time to what `passes` passes over it may take."""
    audio = read_audio(path)
    if audio.seconds > _MOST_SECONDS:
        raise TooLarge(f"{path}: longer than the limit of {_MOST_SECONDS} s for resynthesis")
    with undefined_as_bad_input(path), time_limit(allowance(audio.seconds * passes)):
        yield audio
