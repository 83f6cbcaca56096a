"""Users' files as bytes and as text."""

from pathlib import Path

from earmark.errors import BadInput, TooLarge


def read_bytes(path: Path, *, most_bytes: int, kind: str = "file") -> bytes:
    try:
        check_size(path.stat().st_size, str(path), most_bytes=most_bytes, kind=kind)
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error


def check_size(size: int, name: str, *, most_bytes: int, kind: str = "file") -> None:
    if size > most_bytes:
        raise TooLarge(f"{name}: larger than the limit of {most_bytes // 2**20} MB a {kind}")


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
