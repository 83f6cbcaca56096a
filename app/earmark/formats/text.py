"""Users' files as bytes and as text."""

from collections.abc import Iterable
from pathlib import Path

from earmark.errors import BadInput, TooLarge, file_errors

MAX_LINE_LENGTH = 10_000  # in labels and contours


def read_bytes(path: Path, *, most_bytes: int, kind: str = "file") -> bytes:
    with file_errors(path):
        check_size(path.stat().st_size, str(path), most_bytes=most_bytes, kind=kind)
        data = bytearray()
        with path.open("rb") as file:
            while block := file.read(2**20):  # stat() gives no size for a pipe or a device
                data += block
                check_size(len(data), str(path), most_bytes=most_bytes, kind=kind)
        return bytes(data)


def check_size(size: int, name: str, *, most_bytes: int, kind: str = "file") -> None:
    if size > most_bytes:
        raise TooLarge(f"{name}: larger than the limit of {most_bytes // 2**20} MB a {kind}")


def split_lines(text: str, name: str, *, most_lines: int) -> list[str]:
    """Without their endings."""
    if text.count("\n") > most_lines:
        raise TooLarge(f"{name}: more than the limit of {most_lines:,} lines")
    lines = text.split("\n")
    check_line_lengths(lines, name, longest=MAX_LINE_LENGTH)
    return lines


def check_line_lengths(lines: Iterable[str], name: str, *, longest: int) -> None:
    for number, line in enumerate(lines, 1):
        if len(line) > longest:
            raise TooLarge(f"{name}, line {number}: longer than the limit of {longest:,} characters")


def decode_text(data: bytes, name: str, *, advice: str = "") -> str:
    """With every line ending as \\n."""
    import chardet  # slow to import, and scoring audio needs no text

    if not data.strip():
        raise BadInput(f"{name}: the file is empty")
    encoding = chardet.detect(data, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise BadInput(f"{name}: not a text file{advice}")
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError as error:
        raise BadInput(f"{name}: the text is damaged; save it as UTF-8") from error
