"""Each system's worst utterances, and what seems to be wrong with them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from statistics import median
from typing import NamedTuple

from earmark.formats.metadata import Metadata
from earmark.formats.names import natural_key
from earmark.formats.tables.table import column_name
from earmark.methods.grouping import group_by
from earmark.report.ingest.scores import Stimulus
from earmark.report.results.records import Column, Worst
from earmark.report.wording import number
from earmark.stats.word_errors import words_of

_MOST, _FEWEST = 5, 3  # for each system
_OUTLIER = 3.5  # robust standard deviations
_MAD_TO_SD = 1.4826
_SHORT, _LONG, _LONG_PAUSE = 0.65, 1.5, 2.0
_RUN_OF_WORDS = 2  # a single missing word is more often the recogniser's slip


class _Fault(NamedTuple):
    clip: Stimulus
    severity: float  # about 1 for a clip that is ruined
    problem: str


def worst_utterances(
    systems: Sequence[str],
    headline: Sequence[Column],
    columns: Sequence[Column],
    transcripts: Mapping[Stimulus, str],
    metadata: Metadata,
) -> list[Worst]:
    """Those with a fault, and then, up to three, those that are worst on the first measure."""
    texts = {name: " ".join(known.text.split()) for name, known in metadata.utterances.items() if known.text}
    clips = {column_name(c.measure.measure): c.clips for c in columns if not c.measure.from_listeners}
    directed = [column for column in headline if column.clips and column.measure.higher_is_better is not None]
    faults = [
        *_wrong_words(clips.get("wer", {}), texts, transcripts),
        *_wrong_lengths(clips.get("duration", {})),
        *(
            _Fault(clip, 0.4, f"a pause of {seconds:.1f} s")
            for clip, seconds in clips.get("longest_pause", {}).items()
            if seconds > _LONG_PAUSE
        ),
        *(fault for column in directed if not column.measure.pooled for fault in _outliers(column)),
    ]
    found: dict[str, dict[str, list[_Fault]]] = defaultdict(lambda: defaultdict(list))
    for fault in sorted(faults, key=lambda fault: (-fault.severity, natural_key(fault.clip[1]))):
        found[fault.clip[0]][fault.clip[1]].append(fault)
    for fault in _below_usual(directed[0]) if directed else ():
        if len(own := found[fault.clip[0]]) < _FEWEST:
            own.setdefault(fault.clip[1], [fault])
    return [
        Worst(
            system, name, "; ".join(f.problem for f in own), texts.get(name), transcripts.get((system, name))
        )
        for system in systems
        for name, own in list(found[system].items())[:_MOST]
    ]


def _wrong_words(
    rates: Mapping[Stimulus, float], texts: Mapping[str, str], transcripts: Mapping[Stimulus, str]
) -> Iterator[_Fault]:
    for clip, rate in rates.items():
        if rate > 0 and clip in transcripts and clip[1] in texts:
            written, heard = words_of(texts[clip[1]]), words_of(transcripts[clip])
            problem = f"{_kinds_of_error(written, heard)} (WER {number(rate, 0 if rate > 1 else 2)})"
            yield _Fault(clip, rate / 100, problem)


def _kinds_of_error(written: Sequence[str], heard: Sequence[str]) -> str:
    """
    >>> text = "the cat sat on the mat".split()
    >>> _kinds_of_error(text, "the cat the cat sat on".split())
    'repeated words, a cut-off end'
    """
    if not heard:
        return "no speech was heard"
    kinds = []
    for tag, start, stop, first, last in SequenceMatcher(None, written, heard, autojunk=False).get_opcodes():
        extra = heard[first:last]
        if (stop - start) - len(extra) >= _RUN_OF_WORDS:
            kinds.append("a cut-off end" if stop == len(written) else "skipped words")
        elif tag == "insert":
            nearby = written[max(start - len(extra), 0) : start + len(extra)]
            kinds.append("repeated words" if {*extra} <= {*nearby} else "added words")
        elif tag != "equal":
            kinds.append("a missing word" if tag == "delete" else "wrong words")
    return ", ".join(dict.fromkeys(kinds)) or "wrong words"


def _wrong_lengths(durations: Mapping[Stimulus, float]) -> Iterator[_Fault]:
    """Against the utterance's length in all systems, allowing for a system that is always fast or slow."""
    ratios: dict[Stimulus, float] = {}
    for clips in group_by(durations, lambda clip: clip[1]).values():
        if len(clips) > 2 and (usual := median(durations[clip] for clip in clips)) > 0:
            ratios |= {clip: durations[clip] / usual for clip in clips}
    for clips in group_by(ratios, lambda clip: clip[0]).values():
        pace = median(ratios[clip] for clip in clips) or 1
        for clip in clips:
            if not _SHORT <= (ratio := ratios[clip] / pace) <= _LONG:
                cause = "may be cut off" if ratio < 1 else "may run on"
                yield _Fault(clip, min(abs(1 - ratio), 1), f"{cause} ({ratio:.1f} times the usual length)")


def _shortfalls(column: Column) -> dict[Stimulus, tuple[float, str]]:
    """How much worse each clip is than its system's median, and that in words."""
    sign, digits, found = 1 if column.measure.higher_is_better else -1, column.measure.digits, {}
    for clips in group_by(column.clips, lambda clip: clip[0]).values():
        usual = median(column.clips[clip] for clip in clips)
        for clip in clips:
            value = column.clips[clip]
            words = f"{column.measure.title} {number(value, digits)}, usually {number(usual, digits)}"
            found[clip] = (sign * (usual - value), words)
    return found


def _outliers(column: Column) -> Iterator[_Fault]:
    shortfalls = _shortfalls(column)
    spread = _MAD_TO_SD * median(abs(gap) for gap, _ in shortfalls.values())
    is_voice = "speaker" in column.measure.measure.lower() and not column.measure.from_listeners
    for clip, (gap, words) in shortfalls.items():
        if gap > _OUTLIER * spread > 0:
            yield _Fault(
                clip, min(gap / spread / 10, 1), f"may be a wrong voice ({words})" if is_voice else words
            )


def _below_usual(column: Column) -> list[_Fault]:
    faults = (_Fault(clip, gap, words) for clip, (gap, words) in _shortfalls(column).items() if gap > 0)
    return sorted(faults, key=lambda fault: (-fault.severity, natural_key(fault.clip[1])))
