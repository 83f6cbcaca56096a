"""Prompt files: each utterance's text, as a table or in the forms of Kaldi, LJSpeech and Festival."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePath

from earmark.errors import BadInput
from earmark.formats.corpus.ids import path_parts
from earmark.formats.corpus.stimuli import AUDIO_SUFFIXES
from earmark.formats.experiment import documents
from earmark.formats.names import clean_name
from earmark.formats.tables.sheets import HEADER_WITHIN_ROWS, File, find_sheet
from earmark.formats.tables.table import column_name
from earmark.formats.text import check_size

MAX_PROMPT_BYTES = 20 * 2**20
# The likeliest first. `sentence` and `utterance` are the text only beside another name.
_TEXT_COLUMNS = (
    "normalised_text normalized_text normalised_transcription normalized_transcription normalised normalized "
    "text transcript transcription expected_text prompt sentence utterance"
)
_NAME_COLUMNS = (
    "utterance utterance_id utt utt_id uttid file filename file_name file_path path wav wav_filename audio "
    "audio_file audio_path clip stimulus id sentence_id prompt_id name key item sentence"
)
_FESTIVAL = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
_FIRST_MARK = re.compile(r'\s*(?:"[^"]*"|[^\s,;]+) *([,;]?)')
_CSV_QUOTED = re.compile(r'"(?:[^"]|"")*"')

Rows = list[tuple[int, list[str]]]  # with their numbers


def is_prompt_file(path: PurePath) -> bool:
    return path.name.lower().startswith(("texts.", "prompts.")) and path.suffix.lower() not in AUDIO_SUFFIXES


def check_prompt_size(size: int, name: str) -> None:
    check_size(size, name, most_bytes=MAX_PROMPT_BYTES, kind="prompt file")


def read_prompts(file: File) -> dict[str, str]:
    """By utterance. One without a text is left out."""
    check_prompt_size(len(file.data), file.name)
    found: dict[str, tuple[int, str]] = {}
    for line, (name, words) in _pairs(file):
        utterance, text = clean_name(path_parts(_trim(name))[-1]), _trim(words)
        if not text:
            continue
        if not utterance:
            raise _error(file, line, "the utterance's name is empty")
        first, known = found.setdefault(utterance, (line, text))
        if known != text:
            advice = "each line starts with the name of its audio file"
            raise _error(file, line, f"{utterance!r} has another text on line {first}; {advice}")
    if not found:
        raise BadInput(f"{file.name}: no texts found; each line needs an utterance's name, then its text")
    return {utterance: text for utterance, (_, text) in found.items()}


def _pairs(file: File) -> Rows:
    suffix = PurePath(file.name).suffix.lower()
    if suffix in documents.SUFFIXES:
        return _document_pairs(documents.read_document(file))
    if suffix.startswith(".xls") or suffix == ".ods":
        sheet = find_sheet(file, _header_rank)
        return _table_pairs(file, [row for row in sheet.rows if any(row[1])] if sheet else [])
    lines = file.lines()
    filled = [(at, line.rstrip("\n")) for at, line in enumerate(lines, 1) if not _is_blank(line)]
    if any(_FESTIVAL.fullmatch(_trim(line)) for _, line in filled[:HEADER_WITHIN_ROWS]):
        return [(at, _festival_pair(file, at, line)) for at, line in filled if not line.startswith(";")]
    start, mark = _find_header(filled) or (1, _likeliest_mark([line for _, line in filled]))
    if not mark:
        return [(at, [*line.split(maxsplit=1), ""][:2]) for at, line in filled]
    if mark in ",;":
        return _table_pairs(file, list(_csv_rows(file, lines, start, mark)), mark)
    return _table_pairs(file, _split_rows([(at, line) for at, line in filled if at >= start], mark), mark)


def _document_pairs(document: documents.Document) -> Rows:
    if odd := [name for name, text in document.values.items() if not isinstance(text, str | None)]:
        raise document.error((odd[0],), f"{odd[0]}: expected `utterance: text`")
    return [(document.line((name,)) or 1, [name, text or ""]) for name, text in document.values.items()]


def _festival_pair(file: File, at: int, line: str) -> list[str]:
    if not (found := _FESTIVAL.fullmatch(_trim(line))):
        raise _error(file, at, 'expected ( name "text" )')
    return [found[1], re.sub(r'\\(["\\])', r"\1", found[2])]


def _find_header(lines: Sequence[tuple[int, str]]) -> tuple[int, str] | None:
    """Its line and its delimiter."""
    tries = ((at, mark, line) for at, line in lines[:HEADER_WITHIN_ROWS] for mark in "\t|;,")
    return next(((at, mark) for at, mark, line in tries if _columns(line.replace('"', "").split(mark))), None)


def _likeliest_mark(lines: Sequence[str]) -> str:
    """Sentences have commas too, so only one straight after the name counts. "" is a space."""
    marks = Counter(
        next((mark for mark in "\t|" if mark in line.strip()), found[1] if found else "")
        for line, found in zip(lines, map(_FIRST_MARK.match, lines), strict=True)
    )
    return max(marks, key=lambda mark: (marks[mark], mark), default="")


def _split_rows(lines: Sequence[tuple[int, str]], mark: str) -> Rows:
    """Between tabs and bars, quotes belong to the sentence, unless all stand as a spreadsheet puts them."""
    rows = [(at, line.split(mark)) for at, line in lines]
    if not all(_CSV_QUOTED.fullmatch(cell.strip()) for _, cells in rows for cell in cells if '"' in cell):
        return rows
    return [
        (at, [c.strip()[1:-1].replace('""', '"') if '"' in c else c for c in cells]) for at, cells in rows
    ]


def _csv_rows(file: File, lines: Sequence[str], start: int, mark: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        (line.rstrip() + "\n" for line in lines[start - 1 :]),
        delimiter=mark,
        skipinitialspace=True,
        strict=True,
    )
    at = start

    def spaced(line: str) -> bool:
        """Outside quotes, and past the first delimiter."""
        return f"{mark} " in _CSV_QUOTED.sub("_", line).strip().partition(mark)[2]

    try:
        for cells in reader:
            if any(re.search(rf"\n[^\s{mark}]+{mark}", cell) for cell in cells):
                raise csv.Error("a quote runs on into the next row")
            if not _is_blank("".join(cells)):
                if spaced("".join(lines[at - 1 : start - 1 + reader.line_num])) and not spaced(
                    lines[start - 1]
                ):
                    raise _error(
                        file, at, f"the {mark!r} before a space may be the sentence's; put that in quotes"
                    )
                yield at, cells
            at = start + reader.line_num
    except csv.Error as error:
        advice = 'put the sentence in quotes and double those within it (""), or separate with tabs'
        raise _error(file, at, f"broken quoting ({error}); {advice}") from error


def _table_pairs(file: File, rows: Rows, mark: str = "") -> Rows:
    """Whatever a delimiter within a sentence could have caused is refused."""
    if rows and (columns := _columns(header := rows[0][1])):
        name, texts, width = columns[0], [columns[1]], max(at for at, cell in enumerate(header, 1) if cell)
        rows = [(at, cells) for at, cells in rows if cells != header]
    elif mark not in {",", ";"} and _third_is_normalised(rows):
        name, texts, width = 0, [2, 1], 3
    else:
        name, texts, width = 0, [1], 2
    padded = max(width, min((len(cells) for _, cells in rows), default=0))
    pairs: Rows = []
    for at, cells in rows:
        if any(map(str.strip, cells[width:])) or (mark in {",", ";"} and len(cells) > padded):
            quote = f"put a sentence with {mark!r} in quotes, and " if mark in {",", ";"} else ""
            advice = f"{quote}name all columns in a header, with utterance and text among them"
            raise _error(file, at, f"{len(cells)} cells in place of {width}; {advice}")
        if len(cells) == 1 and pairs and pairs[-1][1][1]:  # above the first text, it is a title
            raise _error(file, at, f"no {mark!r} after a name; keep each sentence on one line")
        cells = cells + [""] * width
        pairs.append((at, [cells[name], next((cells[own] for own in texts if cells[own].strip()), "")]))
    return pairs


def _third_is_normalised(rows: Rows) -> bool:
    """As in LJSpeech, and not a speaker's number or a translation."""
    triples = [cells for _, cells in rows if cells[2:] and cells[2].strip()][:20]
    alike = (
        SequenceMatcher(None, cells[1][:150].lower(), cells[2][:150].lower()).ratio() for cells in triples
    )
    return sum(alike) > 0.6 * len(triples)


def _columns(header: Sequence[str]) -> tuple[int, int] | None:
    """The places of the name and of the text."""
    places = {column_name(cell): at for at, cell in enumerate(header)}
    texts = [places[name] for name in _TEXT_COLUMNS.split() if name in places]
    names = [places[name] for name in _NAME_COLUMNS.split() if name in places]
    return next(((name, text) for text in texts for name in names if name != text), None)


def _header_rank(cells: Sequence[str]) -> tuple[int, ...] | None:
    """Without a header, the table starts at the first row of two cells."""
    return (bool(_columns(cells)),) if sum(map(bool, cells)) > 1 else None


def _is_blank(line: str) -> bool:
    return not _trim(line) or line.startswith(("#", "```"))


def _trim(cell: str) -> str:
    return cell.replace("\ufeff", "").strip().strip("\u200b")


def _error(file: File, line: int, cause: str) -> BadInput:
    return BadInput(f"{file.name}, line {line}: {cause}")
