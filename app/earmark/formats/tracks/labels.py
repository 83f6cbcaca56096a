"""Pitch events from xlabel (Tilt, ToBI), Praat TextGrid, HTK, or lines of start, end and label."""

import csv
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.errors import BadInput
from earmark.formats.audio.decoding import MAX_SECONDS
from earmark.formats.numbers import DECIMAL, decimal
from earmark.formats.text import decode_text, read_bytes, split_lines
from earmark.formats.tracks.praat import PraatFile, is_praat

# Where an utterance has several label files, the first kind here is taken.
LABEL_SUFFIXES = (".il", ".tilt", ".ton", ".tone", ".tones", ".tobi", ".textgrid", ".lab", ".txt")
MAX_LABEL_BYTES = 16 * 2**20
MAX_LABEL_LINES = 500_000

_NO_EVENT = {"", "sil", "c", "pau", "sp", "spn", "silb", "sile", "h#", "#", "<sil>", "breath"}
_NO_EVENT |= {"phrase_start", "phrase_end", "hif0", "<", ">"}
_TONE = re.compile(
    r"[!^]?[HLX]?(\+[!^]?[HL])?\*(\+[!^]?[HL])?\??|[!^]?[HL](-|%|-[!^]?[HL]%)|%H", re.IGNORECASE
)
_BREAK_INDEX = re.compile(r"[0-6X][-p?]*")
_EVENT_TIERS = {"tones", "tone", "tobi", "tilt", "events", "event", "accents", "accent", "intonation"}
_HTS_CONTEXT = re.compile(r"[^-^]*\^[^-]*-([^+]+)\+.*?(?:\[(\d{1,9})\])?$")  # the phone, then the state
_SPAN = re.compile(rf"({DECIMAL})\s+({DECIMAL})(?:\s+(\S+).*)?")
_SPAN_HEADER = re.compile(r"(start|begin|onset|[tx]min)\S*\s+(end|stop|offset|[tx]max).*", re.IGNORECASE)
_HTK_UNITS = 10_000_000


@dataclass(frozen=True)
class Event:
    start: float  # seconds; equal to the end for a point
    end: float
    label: str


def read_events(path: Path, *, tier: str | None = None) -> list[Event]:
    return decode_events(read_bytes(path, most_bytes=MAX_LABEL_BYTES), str(path), tier=tier)


def decode_events(data: bytes, name: str, *, tier: str | None = None) -> list[Event]:
    text = unicodedata.normalize("NFKC", decode_text(data, name))
    numbered = enumerate(split_lines(text, name, most_lines=MAX_LABEL_LINES), 1)
    lines = {number: line.strip() for number, line in numbered if line.strip()}
    header_end = next((number for number, line in lines.items() if line == "#"), None)
    if is_praat(text):
        labels = _text_grid(text, name, tier)
    elif text.lstrip().startswith("#!MLF!#"):
        raise BadInput(f"{name}: a master label file; split it into one file for each utterance")
    elif header_end:
        labels = _xlabel({number: line for number, line in lines.items() if number > header_end}, name)
    else:
        labels = _spans(lines, name)
    for label in labels:
        if not -1 <= label.start <= label.end < float("inf"):
            raise BadInput(
                f"{name}: {label.label!r} runs from {label.start:g} to {label.end:g} s, which cannot be"
            )
    if labels and all(label.start == label.end and _BREAK_INDEX.fullmatch(label.label) for label in labels):
        raise BadInput(f"{name}: these are break indices, not pitch events; give the tones")
    return [label for label in labels if label.label.lower() not in _NO_EVENT]


def _xlabel(lines: dict[int, str], name: str) -> list[Event]:
    """A line has one time: a point for ToBI, a peak for Tilt parameters, and otherwise the label's end."""
    marks, shaped = [], []
    for number, line in lines.items():
        if not (parts := re.fullmatch(rf"({DECIMAL})\s+-?\d+(?:\s+([^;]*)(;.*)?)?", line)):
            raise BadInput(f"{name}, line {number}: expected a time, a colour number and a label")
        time, label = decimal(parts[1]), (parts[2] or "").strip()
        marks.append(Event(time, time, label))
        shape = dict(re.findall(rf"tilt\.(dur|tilt)\s+({DECIMAL})", parts[3] or ""))
        if len(shape) == 2:  # Taylor (2000): the rise takes (1 + tilt) / 2 of the duration
            start = time - decimal(shape["dur"]) * (1 + decimal(shape["tilt"])) / 2
            shaped.append(Event(start, start + decimal(shape["dur"]), label))
    if shaped:
        return shaped
    if any(_TONE.fullmatch(m.label) for m in marks) or all(_BREAK_INDEX.fullmatch(m.label) for m in marks):
        return marks
    return [
        replace(mark, start=start) for mark, start in zip(marks, [0, *(m.end for m in marks)], strict=False)
    ]


def _spans(lines: dict[int, str], name: str) -> list[Event]:
    """Whole numbers are HTK's units of 100 ns, and decimals are seconds."""
    labels: list[Event] = []
    for number, line in lines.items():
        row = _with_spaces(line)
        is_comment = line.startswith(("#", "\\"))  # Audacity gives a label's frequencies after a backslash
        if is_comment or not row or (not labels and _SPAN_HEADER.fullmatch(row)):
            continue
        if not (parts := _SPAN.fullmatch(row)):
            raise BadInput(
                f"{name}, line {number}: expected a start time, an end time and a label "
                "(xlabel, TextGrid and HTK labels with times are read)"
            )
        label = Event(decimal(parts[1]), decimal(parts[2]), (parts[3] or "").strip('"\0'))
        context = _HTS_CONTEXT.match(label.label)
        if context and int(context[2] or 0) > 2 and labels:
            labels[-1] = replace(labels[-1], end=label.end)
        else:
            labels.append(replace(label, label=context[1]) if context else label)
    if not labels:
        raise BadInput(f"{name}: holds no labels")
    last = max(label.end for label in labels)
    if last <= MAX_SECONDS or not all(label.end.is_integer() for label in labels):
        return labels
    if last < _HTK_UNITS / 10:
        raise BadInput(f"{name}: times up to {last:g} are neither seconds nor HTK's units of 100 ns")
    return [Event(label.start / _HTK_UNITS, label.end / _HTK_UNITS, label.label) for label in labels]


def _with_spaces(line: str) -> str:
    """A row of up to three cells, as a spreadsheet saves it. Any other line stays as it is."""
    if _SPAN.fullmatch(line):
        return line
    delimiter = next((mark for mark in "\t;," if mark in line), " ")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return line if any(cells[3:]) or (any(cells) and not all(cells[:2])) else " ".join(cells).strip()


def _text_grid(text: str, name: str, wanted: str | None) -> list[Event]:
    grid = PraatFile(text, name)
    if grid.kind != "TextGrid":
        raise BadInput(f"{name}: a Praat {grid.kind}, not a TextGrid")
    grid.number(), grid.number()  # the time domain
    names: list[str] = []
    labels: list[list[Event]] = []
    for _ in range(grid.count()):
        has_intervals = grid.text() == "IntervalTier"
        names.append(grid.text())
        grid.number(), grid.number()
        labels.append([])
        for _ in range(grid.count()):
            start = grid.number()
            labels[-1].append(Event(start, grid.number() if has_intervals else start, grid.text()))
    grid.finish()
    fitting = {unicodedata.normalize("NFKC", wanted).strip().casefold()} if wanted else _EVENT_TIERS
    chosen = [at for at, tier_name in enumerate(names) if tier_name.casefold() in fitting]
    if not wanted and len(names) == 1:
        return labels[0]
    if len(chosen) != 1:
        raise BadInput(
            f"{name}: name the tier of pitch events with --tier; it has {', '.join(map(repr, names))}"
        )
    return labels[chosen[0]]
