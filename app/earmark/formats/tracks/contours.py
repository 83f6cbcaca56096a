"""Ready F0 contours: EST ascii tracks, Praat PitchTiers, time/F0 tables, one value a line, and HTS .lf0."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from earmark.errors import BadInput, TooLarge
from earmark.formats.audio.decoding import MAX_SECONDS
from earmark.formats.numbers import decimal
from earmark.formats.text import decode_text, read_bytes, split_lines
from earmark.formats.tracks.contour_tables import Points, read_points
from earmark.formats.tracks.praat import PraatFile, is_praat

CONTOUR_SUFFIXES = (".f0", ".pitchtier", ".lf0", ".est", ".csv", ".tsv", ".txt")
MAX_CONTOUR_BYTES = 32 * 2**20
MAY_OVERRUN = 0.25  # seconds by which contours and labels may run past their audio

_LOWEST_HZ, _HIGHEST_HZ = 20, 2500
_LONGEST_FRAME = 0.03  # points further apart are targets to interpolate between, not frames
_STEP_BETWEEN_TARGETS = 0.005
_MOST_FRAMES = MAX_SECONDS * 1000
MAX_CONTOUR_LINES = 2_000_000  # a PitchTier takes three for a frame


@dataclass(frozen=True)
class Track:
    times: Points | None  # seconds; None if the file has values only
    f0: Points  # Hz; 0 is unvoiced

    def times_within(self, seconds: float, *, frame_ms: float | None, name: str) -> Points:
        """Its times, once it is known to fit a recording of this length."""
        if self.times is not None:
            times = self.times
        elif frame_ms is not None:
            times = np.arange(len(self.f0), dtype=np.float64) * (frame_ms / 1000)
        else:
            likely = 1000 * seconds / len(self.f0)
            raise BadInput(
                f"{name}: it has no times; give its frame step (--frame-ms), perhaps {likely:.1f} ms"
            )
        too_short = self.times is None and times[-1] < 0.8 * seconds - MAY_OVERRUN  # a wrong frame step
        if too_short or times[self.f0 > 0].max(initial=0) > seconds + MAY_OVERRUN:
            raise BadInput(
                f"{name}: it lasts {times[-1]:.2f} s and its audio {seconds:.2f} s; they must have one timing"
            )
        return times


def read_contour(path: Path) -> Track:
    return decode_contour(read_bytes(path, most_bytes=MAX_CONTOUR_BYTES), str(path))


def decode_contour(data: bytes, name: str) -> Track:
    ends = None
    if data.startswith(b"EST_File"):
        _refuse_other_tracks(data[:4096], name)
    if PurePath(name).suffix.lower() == ".lf0" and not data.isascii():
        times, f0 = None, _log_f0(data, name)
    else:
        times, f0, ends = _from_text(decode_text(data, name), name)
    if not len(f0):
        raise BadInput(f"{name}: holds no F0 values")
    if len(f0) > _MOST_FRAMES or (times is not None and np.abs(times).max() > MAX_SECONDS):
        raise TooLarge(f"{name}: longer than the limit of {MAX_SECONDS} s. Times must be in seconds")
    f0 = np.where(f0 > 0, f0, 0.0)
    if len(odd := f0[(f0 > 0) & ((f0 < _LOWEST_HZ) | (f0 > _HIGHEST_HZ))]):
        raise BadInput(
            f"{name}: {odd[0]:g} is no F0; give Hz ({_LOWEST_HZ}-{_HIGHEST_HZ}), and 0 where unvoiced"
        )
    if times is None:
        return Track(None, f0)
    if len(back := np.flatnonzero(np.diff(times) <= 0)):
        raise BadInput(f"{name}: the times must rise, but {times[back[0] + 1]:g} follows {times[back[0]]:g}")
    return _as_frames(times, f0, ends or (times[0], times[-1]))


def _from_text(text: str, name: str) -> tuple[Points | None, Points, tuple[float, float] | None]:
    lines = split_lines(text, name, most_lines=MAX_CONTOUR_LINES)
    if "EST_File" in text[:40]:
        return *_est_track(text, name), None
    return _pitch_tier(text, name) if is_praat(text) else (*read_points(lines, name), None)


def _as_frames(times: Points, f0: Points, ends: tuple[float, float]) -> Track:
    """Frames that the file leaves out are unvoiced. Between targets, F0 runs in straight lines."""
    step = float(np.median(np.diff(times))) if len(times) > 1 else np.inf
    if step > _LONGEST_FRAME:
        count = int((ends[1] - ends[0]) / _STEP_BETWEEN_TARGETS + 1e-6) + 1
        grid = ends[0] + _STEP_BETWEEN_TARGETS * np.arange(count)
        return Track(grid, np.where(np.interp(grid, times, f0 == 0) < 1e-6, np.interp(grid, times, f0), 0.0))
    # Pitch-synchronous frames are uneven, so a gap must be long as well as longer than usual.
    spans = np.diff(times)
    even = np.mean(np.abs(spans - step) < step / 4) > 0.75
    longest = 1.75 * step if even else max(_LONGEST_FRAME, 2 * step)
    step = max(step, 0.001)
    missing = [np.arange(times[0] - step, ends[0] - 1e-9, -step), np.arange(times[-1] + step, ends[1], step)]
    for at in np.flatnonzero(spans > longest):
        missing.append(np.linspace(times[at], times[at + 1], round(spans[at] / step) + 1)[1:-1])
    every = np.concatenate([times, *missing])
    order = np.argsort(every)
    return Track(every[order], np.pad(f0, (0, len(every) - len(f0)))[order])


def _log_f0(data: bytes, name: str) -> Points:
    if len(data) % 4:
        raise BadInput(f"{name}: not float32 log F0, or truncated")
    with np.errstate(invalid="ignore"):  # any bytes may be a signalling NaN
        values = np.frombuffer(data, "<f4").astype(np.float64)
    voiced = (values > np.log(_LOWEST_HZ)) & (values < np.log(_HIGHEST_HZ))
    if not (voiced | (values <= -1e9) | (values == 0)).all():
        raise BadInput(f"{name}: not natural-log F0 in little-endian float32, with -1e10 where unvoiced")
    return np.where(voiced, np.exp(np.where(voiced, values, 0)), 0.0)


def _refuse_other_tracks(header: bytes, name: str) -> None:
    if re.search(rb"^DataType\s+binary", header, re.MULTILINE):
        raise BadInput(f"{name}: a binary EST track; for an F0 contour, save it with `ch_track -otype est`")
    if re.search(rb"^NumChannels\s+0\s*$", header, re.MULTILINE):
        raise BadInput(f"{name}: an EST track with no channel, such as pitch marks; it holds no F0")


def _est_track(text: str, name: str) -> tuple[Points, Points]:
    head, _, body = text.partition("EST_Header_End")
    header = dict(re.findall(r"^[ \t]*(\S+)[ \t]+(\S+)", head, re.MULTILINE))
    rows = [line.split() for line in body.splitlines() if line.strip()]
    try:
        values = np.array([[decimal(cell) for cell in row] for row in rows]).reshape(len(rows), -1)
        channels, frames = int(header.get("NumChannels", 1)), int(header.get("NumFrames", len(rows)))
    except ValueError as error:
        raise BadInput(
            f"{name}: a damaged EST track: its rows are not all numbers, or not equally long"
        ) from error
    first = 2 if header.get("BreaksPresent", "false").lower() == "true" else 1
    if frames != len(rows) or values.shape[1] < first + channels or not np.isfinite(values[:, 0]).all():
        raise BadInput(f"{name}: a truncated or damaged EST track: it has {len(rows)} of {frames} frames")
    named = [n for n in range(channels) if header.get(f"Channel_{n}", "").lower() == "f0"]
    if channels != 1 and not named:
        raise BadInput(f"{name}: none of the track's {channels} channels is named F0")
    f0 = values[:, first + (named or [0])[0]]
    return values[:, 0], np.where(values[:, 1] == 0, 0.0, f0) if first == 2 else f0


def _pitch_tier(text: str, name: str) -> tuple[Points, Points, tuple[float, float]]:
    tier = PraatFile(text, name)
    if tier.kind != "PitchTier":
        raise BadInput(f"{name}: a Praat {tier.kind}, not a PitchTier. For a Pitch, use Down to PitchTier")
    start, end = tier.number(), tier.number()
    numbers = np.array([tier.number() for _ in range(2 * tier.count())])
    tier.finish()
    if not -MAX_SECONDS <= start <= end <= MAX_SECONDS:
        raise TooLarge(f"{name}: its time domain is not within the limit of {MAX_SECONDS} s")
    return numbers[::2], numbers[1::2], (start, end)
