"""Why a file is not YAML. The parser often stops lines after the mistake, so likely repairs are tried."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any, NamedTuple

QUOTE_IT = "put the whole text in quotes, or start it on the next line after `|`"
_MOST_TRIED = 8 * 2**20  # characters, over all the repairs
_NEARBY = 12  # lines
_ENTRY = re.compile(r"""( *(?:- +)*)((?:"[^"]*"|'[^']*'|[^\s"'][^:]*?): +|(?<=- ))(\S.*?)\s*""")
_PROSE = re.compile(r" *([A-Z][a-z]+|[^\s:-][^:]* [^:]*): \S+ .*")  # Note: use headphones


class Slip(Exception):
    """Lines count from 0. `began` is where the part that could not be read starts."""

    def __init__(self, cause: str, line: int, began: int | None = None) -> None:
        self.cause, self.line, self.began = cause, line, line if began is None else began


@dataclass(frozen=True)
class _Repair:
    line: int
    advice: str
    changed: dict[int, str]  # by line


class _Outcome(NamedTuple):
    """Lowest is best. A wrong repair leaves a key empty, turns a key into text, or adds an unusual key."""

    unread: float
    kind: int
    empty_values: int = 0
    lost_values: int = 0
    distinct_keys: int = 0


def explain(slip: Slip, text: str, read: Callable[[str], Any]) -> str:
    """`read` raises a `Slip`. Advice is given only if the file can be read further with it."""
    lines = text.split("\n")
    at = min(slip.line, len(lines) - 1)
    began = min(slip.began, at)
    kinds = (_stray_characters, _unclosed, _punctuation, _unquoted, _misaligned)
    repairs = ((kind, repair) for kind, find in enumerate(kinds) for repair in find(lines, at, began))
    tried = []
    for kind, repair in islice(repairs, max(2, _MOST_TRIED // len(text))):
        mended = [repair.changed.get(n, line) for n, line in enumerate(lines)]
        try:
            leaves = list(_leaves(read("\n".join(mended))))
            empty = sum(value is None for _, value in leaves)
            outcome = _Outcome(-math.inf, kind, empty, -len(leaves), len({keys for keys, _ in leaves}))
        except Slip as later:
            if later.line <= at or later.began <= began:
                continue
            leaves, outcome = [], _Outcome(-later.line, kind)
        untidiness = len({_indent(line) for line in mended}), len(repair.changed)
        tried.append((outcome, untidiness, hash(tuple(leaves)), f"line {repair.line + 1}: {repair.advice}"))
    if not tried:
        return f"line {at + 1}: {slip.cause}"
    tried.sort(key=lambda one: one[:2])
    readings: dict[int, str] = {}  # equally good repairs may give different files
    for outcome, _, reading, advice in tried:
        if outcome == tried[0][0]:
            readings.setdefault(reading, advice)
    return ". Or else ".join(islice(readings.values(), 2))


def _leaves(value: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str | None]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*keys, key))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, keys)
    else:
        yield keys, value


def _stray_characters(lines: list[str], at: int, began: int) -> Iterator[_Repair]:
    for mark, what in (("```", "a code fence, as left by pasting"), ("//", "a comment with //")):
        if marked := [n for n, line in enumerate(lines) if line.lstrip().startswith(mark)]:
            advice = f"{what}; remove the lines that start with {mark}"
            yield _Repair(marked[0], advice, dict.fromkeys(marked, ""))
    for n in dict.fromkeys((at, _above(lines, at), began)):
        if re.match(r" *\t", lines[n]):
            for width in (2, 4, 8):
                advice = f"indented with a tab; YAML takes only spaces, so type {width} for each tab"
                yield _Repair(n, advice, {m: line.expandtabs(width) for m, line in enumerate(lines)})
            for column in _columns(lines, n):
                advice = f"indented with a tab; YAML takes only spaces, so start it with {column} of them"
                yield _Repair(n, advice, {n: " " * column + lines[n].lstrip()})
        if re.match(r"[ -]*([\w-]+:)?\xa0", lines[n]):
            plain = {m: line.replace("\xa0", " ") for m, line in enumerate(lines)}
            yield _Repair(n, "a no-break space, as left by pasting; type a plain one", plain)
        if (entry := _ENTRY.fullmatch(lines[n])) and re.match(r'".*\\', entry[3]):
            advice = "a backslash between double quotes; use single quotes, or / in a path"
            yield _Repair(n, advice, {n: lines[n].replace("\\", "/")})


def _unclosed(lines: list[str], at: int, began: int) -> Iterator[_Repair]:
    marks = {'"': ('"', "quote"), "'": ("'", "quote"), "[": ("]", "bracket"), "{": ("}", "bracket")}
    entries = ((n, entry[3]) for n in range(at, -1, -1) if (entry := _ENTRY.fullmatch(lines[n])))
    opened = (
        (n, *marks[v[0]]) for n, v in entries if v[0] in marks and v[1:] and marks[v[0]][0] not in v[1:]
    )
    for n, closing, name in islice(opened, 3):
        end = _end_of_text(lines, n)
        where = "its end" if end == n else f"the end of line {end + 1}"
        yield _Repair(n, f"a {name} is not closed; add {closing} at {where}", {end: lines[end] + closing})


def _punctuation(lines: list[str], at: int, began: int) -> Iterator[_Repair]:
    above = _above(lines, at)
    for n in dict.fromkeys((began, above, at)):
        if key := re.match(r"( *(?:- +)?[\w-]+)(:(?![ /]|$)|： *| *= *)", lines[n]):
            advice = "expected `key: value`, with a colon and a space after the key"
            yield _Repair(n, advice, {n: f"{key[1]}: {lines[n][key.end() :]}"})
        elif dash := re.match(r"( *)-(?=[^\s\d-])", lines[n]):
            yield _Repair(n, "a dash needs a space after it", {n: f"{dash[0]} {lines[n][dash.end() :]}"})
        elif key := re.fullmatch(r"( *(?:- +)?(\w+))( [^:]*|)", lines[n]):
            used_elsewhere = any(line.lstrip(" -").startswith(f"{key[2]}:") for line in lines)
            one_value = "-" not in key[1] and re.fullmatch(r"( \S+| \[.*)?\s*", key[3])
            if used_elsewhere or (one_value and (n == 0 or ":" in lines[_above(lines, n)])):
                yield _Repair(n, f"a colon is missing after `{key[2]}`", {n: f"{key[1]}:{key[3]}"})
    if lines[0].lstrip().startswith("{"):
        yield _Repair(above, "a comma is missing at its end", {above: lines[above] + ","})


def _unquoted(lines: list[str], at: int, began: int) -> Iterator[_Repair]:
    """The text may have begun above, and may go on below."""
    for n in range(at, max(-1, at - _NEARBY), -1):
        if (entry := _ENTRY.fullmatch(lines[n])) and (end := _end_of_text(lines, n)) >= at:
            text = " ".join([entry[3], *map(str.strip, lines[n + 1 : end + 1])])
            if text[0] in "\"'" and text[-1] == text[0]:
                text, advice = text[1:-1], f"the text has {text[0]} inside its quotes; write each as "
                advice += '\\"' if entry[3][0] == '"' else "''"
            elif re.search(r":( |$)", text):
                advice = f"text with `: ` in it is not YAML; {QUOTE_IT}"
            else:
                advice = f"text that starts with {text[0]} is not YAML; {QUOTE_IT}"
            quoted = entry[1] + entry[2] + json.dumps(text, ensure_ascii=False)
            if end == n or _is_text(lines[n + 1 : end + 1]):
                yield _Repair(n, advice, dict.fromkeys(range(n, end + 1), "") | {n: quoted})


def _is_text(lines: list[str]) -> bool:
    return all(_PROSE.fullmatch(line) or not re.match(r" *(- |[\w.-]+:( |$))", line) for line in lines)


def _misaligned(lines: list[str], at: int, began: int) -> Iterator[_Repair]:
    """The line where the parser stopped, alone or with those after it; or the lines before it."""
    spans = []
    for n in dict.fromkeys((at, began)):
        spans += [range(n, n + 1), range(n, _last_from(lines, n, _indent(lines[n])) + 1)]
    above = _above(lines, at)
    level = takewhile(lambda n: _indent(lines[n]) == _indent(lines[above]), range(above, -1, -1))
    spans += [range(n, above + 1) for n in islice(level, _NEARBY)]
    columns = _columns(lines, at)
    moves = [(span, column - _indent(lines[span[0]])) for span in dict.fromkeys(spans) for column in columns]
    for span, shift in sorted(moves, key=lambda move: (abs(move[1]), len(move[0]))):
        if shift:
            moved = {n: " " * (_indent(lines[n]) + shift) + lines[n].lstrip(" ") for n in span}
            yield _Repair(span[0], _indentation_advice(lines[span[0]], span, shift), moved)


def _columns(lines: list[str], at: int) -> list[int]:
    """The indentations that this line might have been meant to have."""
    filled = [line for line in lines[max(0, at - 1000) : at + 1000] if _has_content(line)]
    return sorted(
        {0, *map(_indent, filled), *map(_key_column, filled), _indent(lines[_above(lines, at)]) + 2}
    )


def _indentation_advice(line: str, span: range, shift: int) -> str:
    start = re.split(r"(?<=:) ", line.strip())[0][:30]
    what = f"`{start}` needs" if len(span) == 1 else f"`{start}` and the lines up to {span[-1] + 1} need"
    spaces = "space" if abs(shift) == 1 else "spaces"
    return f"wrong indentation; {what} {abs(shift)} {'more' if shift > 0 else 'fewer'} {spaces}"


def _has_content(line: str) -> bool:
    return line.strip()[:1] not in {"", "#"}


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _key_column(line: str) -> int:
    return len(line) - len(line.lstrip(" -"))


def _above(lines: list[str], at: int) -> int:
    return next((n for n in range(at - 1, -1, -1) if _has_content(lines[n])), at)


def _last_from(lines: list[str], at: int, indent: int) -> int:
    """The last of the following lines that are all indented at least this far."""
    filled = (n for n in range(at + 1, len(lines)) if _has_content(lines[n]))
    return max(takewhile(lambda n: _indent(lines[n]) >= indent, filled), default=at)


def _end_of_text(lines: list[str], at: int) -> int:
    return _last_from(lines, at, _key_column(lines[at]) + 1)
