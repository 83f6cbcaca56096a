"""The rows of an utterance table, in each form that corpora come in.

The forms: a table with a header, JSON lines, YAML or JSON, and the lists of Kaldi, LJSpeech, Festival and
seed-tts-eval. Sentences hold commas and quotes, so whatever could belong to either side is refused.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import PurePath

from earmark.errors import BadInput
from earmark.formats.corpus.ids import is_clip
from earmark.formats.tables.limits import check_shape
from earmark.formats.tables.sheets import HEADER_WITHIN_ROWS, WORKBOOKS, File, find_sheet
from earmark.formats.tables.table import column_name, unescape

# The likeliest first. `sentence` and `utterance` are the text only beside another name.
_TEXT_COLUMNS = (
    "normalised_text normalized_text normalised_transcription normalized_transcription normalised normalized "
    "text transcript transcription expected_text target_text gen_text prompt sentence utterance"
)
_NAME_COLUMNS = (
    "utterance utterance_id utt utt_id uttid file filename file_name file_path path wav wav_filename audio "
    "audio_file audio_path audio_filepath clip stimulus id sentence_id prompt_id name key item sentence"
)
# seed-tts-eval's meta.lst, by the number of cells. The third is always the prompt.
_SEED_COLUMNS = {
    3: ("utterance", "text", "prompt"),
    4: ("utterance", "prompt_text", "prompt", "text"),
    5: ("utterance", "prompt_text", "prompt", "text", "recording"),
}
_FESTIVAL = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
_FIRST_MARK = re.compile(r'\s*(?:"[^"]*"|[^\s,;]+) *([,;]?)')
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

Cells = list[tuple[int, list[str]]]  # rows with their line numbers
Records = list[tuple[int, dict[str, str]]]  # the same, by column


def read_records(file: File) -> Records:
    """The columns are named as in formats/tables. `name_column` finds the utterance's among them."""
    suffix = PurePath(file.name).suffix.lower()
    if suffix in WORKBOOKS:
        sheet = find_sheet(file, _sheet_rank)
        return _table_records(file, [row for row in sheet.rows if any(row[1])] if sheet else [])
    if suffix in {".yaml", ".yml", ".json"} and not _is_json_table(file.data):
        return _document_records(file)
    lines = file.lines()
    filled = filled_lines(lines)
    if suffix in {".json", ".jsonl", ".ndjson"} or _is_json_table(file.data):
        return _json_records(file, filled)
    if any(_FESTIVAL.fullmatch(line) for _, line in filled[:HEADER_WITHIN_ROWS]):
        return [(at, _festival_record(file, at, line)) for at, line in filled if not line.startswith(";")]
    start, mark = _find_header(filled) or (1, file.delimiter or _likeliest_mark(filled))
    if not mark:
        return [(at, {"utterance": name, "text": text}) for at, name, text in kaldi_pairs(filled)]
    split = _comma_cells if mark in ",;" else _bar_cells
    return _table_records(file, list(split(file, lines, start, mark)), mark)


def name_column(columns: Iterable[str]) -> str | None:
    present = set(columns)
    return next((column for column in _NAME_COLUMNS.split() if column in present), None)


def name_and_text(columns: Iterable[str]) -> tuple[str, str] | None:
    """The columns of the utterance's name and of its text."""
    present = set(columns)
    texts = [column for column in _TEXT_COLUMNS.split() if column in present]
    return next(((name, text) for text in texts if (name := name_column(present - {text}))), None)


def filled_lines(lines: Iterable[str]) -> list[tuple[int, str]]:
    """With their numbers, without empty lines and comments."""
    return [(at, trim(line)) for at, line in enumerate(lines, 1) if not _is_blank(line)]


def kaldi_pairs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    """Each line's number, its first word, and the rest."""
    for at, line in lines:
        key, *rest = line.split(maxsplit=1)
        yield at, key, "".join(rest)


def trim(cell: str) -> str:
    return cell.replace("\ufeff", "").strip().strip("\u200b")


def line_error(name: str, line: int, cause: str) -> BadInput:
    return BadInput(f"{name}, line {line}: {cause}")


def _is_blank(line: str) -> bool:
    return not trim(line) or trim(line).startswith(("#", "```"))


def _is_json_table(data: bytes) -> bool:
    """Objects, one a line or in a list. NeMo calls its JSON lines `.json`, like a map of names to texts."""
    start = data[:10_000].replace(b"\0", b"").decode("ascii", "ignore")  # whatever the encoding
    keys = map(column_name, re.findall(r'"([^"]*)"\s*:', start.lstrip().partition("\n")[0]))
    return bool(re.match(r"\s*\[\s*\{", start) or (re.match(r"\s*\{", start) and name_column(keys)))


def _json_records(file: File, lines: Sequence[tuple[int, str]]) -> Records:
    if lines and lines[0][1].startswith("["):
        lines = [(lines[0][0], "\n".join(line for _, line in lines))]
    records = []
    for at, line in lines:
        try:
            # Numbers stay as they were typed.
            value = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
            json.dumps(value, ensure_ascii=False).encode()  # fails on half of an escaped character
        except json.JSONDecodeError as error:
            raise line_error(file.name, at + error.lineno - 1, f"not JSON ({error.msg})") from error
        except (RecursionError, UnicodeError) as error:
            raise line_error(file.name, at, "nested too deeply, or with a broken \\u escape") from error
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise line_error(file.name, at, 'expected an object such as {"utterance": "a", "text": "Hi"}')
            # Lists and objects, such as a codec's tokens, are no cells.
            cells = {
                column_name(key): str(cell) for key, cell in item.items() if isinstance(cell, str | bool)
            }
            records.append((at, cells))
    return records


def _document_records(file: File) -> Records:
    from earmark.formats.experiment.documents import read_document  # slow to import, and seldom needed

    document = read_document(file)
    if odd := [name for name, text in document.values.items() if not isinstance(text, str | None)]:
        raise document.error((odd[0],), f"{odd[0]}: expected `utterance: text`")
    return [
        (document.line((name,)) or 1, {"utterance": name, "text": text or ""})
        for name, text in document.values.items()
    ]


def _festival_record(file: File, at: int, line: str) -> dict[str, str]:
    if not (found := _FESTIVAL.fullmatch(line)):
        raise line_error(file.name, at, 'expected ( name "text" )')
    return {"utterance": found[1], "text": re.sub(r'\\(["\\])', r"\1", found[2])}


def _header_rank(cells: Sequence[str]) -> int:
    """2 with a name and a text, 1 with a name and something else to say of it, 0 for no header."""
    columns = {column_name(cell) for cell in cells} - {""}
    if name_and_text(columns):
        return 2
    described = columns & {"speaker", "speaker_id", "language", "utterance", "utterance_id", "utt_id"}
    return 1 if len(columns) > 1 and name_column(columns) and described else 0


def _sheet_rank(cells: Sequence[str]) -> tuple[int, ...] | None:
    """Without a header, the table starts at the first row of two cells."""
    return (_header_rank(cells),) if sum(map(bool, cells)) > 1 else None


def _find_header(lines: Sequence[tuple[int, str]]) -> tuple[int, str] | None:
    """Its line and its delimiter."""
    ranks = {
        (at, mark): _header_rank(line.replace('"', "").split(mark))
        for at, line in lines[:HEADER_WITHIN_ROWS]
        for mark in "\t|;,"
    }
    return max((place for place in ranks if ranks[place]), key=lambda place: ranks[place], default=None)


def _likeliest_mark(lines: Sequence[tuple[int, str]]) -> str:
    """Sentences have commas too, so only one straight after the name counts. "" is a space."""
    marks: Counter[str] = Counter()
    for _, line in lines:
        after_name = _FIRST_MARK.match(line)
        marks[next((mark for mark in "\t|" if mark in line), after_name[1] if after_name else "")] += 1
    return max(marks, key=lambda mark: (marks[mark], mark), default="")


def _csv_cells(
    file: File, lines: Sequence[str], start: int, mark: str, *, quoted: bool = True
) -> Iterator[tuple[int, list[str], str]]:
    """Each row's line number, cells and text."""
    body = [line.rstrip(" \n") + "\n" for line in lines[start - 1 :]]
    reader = csv.reader(
        body, delimiter=mark, quotechar='"' if quoted else None, skipinitialspace=True, strict=True
    )
    done = 0
    try:
        for cells in reader:
            if not _is_blank("".join(cells)):
                yield start + done, cells, "".join(body[done : reader.line_num])
            done = reader.line_num
    except csv.Error as error:
        raise _quoting_error(file, start + done, str(error)) from error


def _bar_cells(file: File, lines: Sequence[str], start: int, mark: str) -> Iterator[tuple[int, list[str]]]:
    """Between tabs and bars, quotes belong to the sentence, unless all stand as a spreadsheet puts them."""
    text, bar = "".join(lines[start - 1 :]), re.escape(mark)
    quoted_cell = re.compile(rf"(?<![^\n{bar}]) *+({_QUOTED.pattern})(?= *+(?:{bar}|$))", re.M)
    # `a|"One` and `b|two"` are two whole rows, though they also read as one with a line break.
    even = len({line.count(mark) for _, line in filled_lines(lines[start - 1 :])}) == 1
    spans_rows = even and any("\n" in cell and mark in cell for cell in quoted_cell.findall(text))
    quoted = '"' not in quoted_cell.sub("", text) and not spans_rows
    if quoted:
        lines = [*lines[: start - 1], *re.findall(r".*\n|.+", re.sub(rf'" +(?={bar})', '"', text))]
    return ((at, cells) for at, cells, _ in _csv_cells(file, lines, start, mark, quoted=quoted))


def _comma_cells(file: File, lines: Sequence[str], start: int, mark: str) -> Iterator[tuple[int, list[str]]]:
    def is_spaced(row: str) -> bool:
        """Whether a space follows a delimiter outside quotes, other than the first."""
        return f"{mark} " in _QUOTED.sub("_", row).strip().partition(mark)[2]

    for at, cells, row in _csv_cells(file, lines, start, mark):
        # After a line break, `b,` starts a row. So does `b, ` if this row starts in that way.
        next_row = rf"\n[^\s{mark}]+{mark}" + ("" if row.partition(mark)[2].startswith(" ") else "(?! )")
        if not file.delimiter and any(re.search(next_row, cell) for cell in cells):
            raise _quoting_error(file, at, "a quote runs on into the next row")
        if is_spaced(row) and not is_spaced(lines[start - 1]):
            cause = f"the {mark!r} before a space may be the sentence's; put that in quotes"
            raise line_error(file.name, at, cause)
        yield at, cells


def _quoting_error(file: File, line: int, cause: str) -> BadInput:
    advice = 'put the sentence in quotes and double those within it (""), or separate with tabs'
    return line_error(file.name, line, f"broken quoting ({cause}); {advice}")


def _table_records(file: File, rows: Cells, mark: str = "") -> Records:
    by_comma = mark in {",", ";"}
    if rows and _header_rank(header := rows[0][1]):
        columns = [column_name(cell) for cell in header]
        columns = columns[: max(at for at, column in enumerate(columns, 1) if column)]
        if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
            raise line_error(file.name, rows[0][0], f"two columns are named {twice[0]}")
        rows = [(at, [*map(unescape, cells)]) for at, cells in rows if cells != header]
    else:
        columns = ["utterance", "text"] if by_comma else _unnamed_columns([cells for _, cells in rows])
    width = len(columns)
    check_shape(file.name, rows=len(rows), columns=width)
    padded = max(width, min((len(cells) for _, cells in rows), default=0))
    least = width - 1 if "recording" in columns else width if "prompt_text" in columns else 2
    records: Records = []
    for at, cells in rows:
        if len(cells) == 1 and not records:  # a title
            continue
        if len(cells) == 1:
            raise line_error(file.name, at, f"no {mark!r} after a name; keep each sentence on one line")
        if any(map(str.strip, cells[width:])) or (by_comma and len(cells) > padded) or len(cells) < least:
            quote = f"put a sentence with {mark!r} in quotes, and " if by_comma else ""
            advice = f"{quote}name all columns in a header, with utterance and text among them"
            raise line_error(file.name, at, f"{len(cells)} cells in place of {width}; {advice}")
        record = dict(zip(columns, [*cells, *[""] * width], strict=False))
        if "(as written)" in record:
            record = {"utterance": cells[0], "text": record["text"].strip() or cells[1]}
        records.append((at, record))
    return records


def _unnamed_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """The third cell is seed-tts-eval's prompt or LJSpeech's normalised text, and not a speaker's number."""
    triples = [cells for cells in rows if cells[2:] and cells[2].strip()]
    if prompted := [cells for cells in triples if is_clip(trim(cells[2]))]:
        widths = Counter(max(at for at, cell in enumerate(cells, 1) if cell.strip()) for cells in prompted)
        if widths.keys() <= {4, 5} and all(is_clip(trim(c[4])) for c in prompted if c[4:] and c[4].strip()):
            return list(_SEED_COLUMNS[max(widths)])
        return list(_SEED_COLUMNS[min(4, widths.most_common(1)[0][0])])
    alike = [SequenceMatcher(None, c[1][:150].lower(), c[2][:150].lower()).ratio() for c in triples[:20]]
    return ["utterance", "(as written)", "text"] if sum(alike) > 0.6 * len(alike) else ["utterance", "text"]
