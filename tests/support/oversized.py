"""Small files that claim, or unpack to, a great deal."""

import io
import struct
import zipfile

import openpyxl

from tests.support.sounds import zipped


def repeated_entry(count, *, stated=None):
    """A zip whose directory lists one hidden file `count` times."""
    one = zipped({".x": b"x"})
    start, end = one.index(b"PK\1\2"), one.index(b"PK\5\6")
    directory, stated = one[start:end] * count, stated or count
    return (
        one[:start]
        + directory
        + struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, stated, stated, len(directory), start, 0)
    )


def stating_size(data, size):
    """The zip, with another unpacked size for its last member."""
    at = data.rindex(b"PK\1\2") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def workbook(**cells):
    """A table of one rating, and these cells."""
    book = openpyxl.Workbook()
    book.active.append(["listener", "system", "rating"])
    book.active.append(["a", "b", 3])
    for place, value in cells.items():
        book.active[place] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


def replaced_within(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})
