"""Model files: a zip of NumPy arrays and one JSON text. Never a pickle, so opening one runs no code."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge
from earmark.formats.archives import open_zip, unpack
from earmark.formats.numbers import decode_array
from earmark.formats.text import check_size, read_bytes

MAX_MODEL_BYTES = 512 * 2**20
MAX_ABOUT_BYTES = 16 * 2**20
_ABOUT = "model.json"


@dataclass(frozen=True)
class ModelFile:
    kind: str  # such as "inversion"
    version: int  # of that kind's format
    about: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    def encode(self) -> bytes:
        """The same model gives the same bytes."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            header = {"kind": self.kind, "version": self.version, "about": self.about}
            archive.writestr(zipfile.ZipInfo(_ABOUT), json.dumps(header, allow_nan=False))
            for name, array in self.arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
        return buffer.getvalue()


def read_model_bytes(path: Path) -> bytes:
    return read_bytes(path, most_bytes=MAX_MODEL_BYTES)


def decode_model_file(data: bytes, name: str, *, kind: str, version: int) -> ModelFile:
    """`version` is the newest that this release reads. The caller checks the arrays' shapes."""
    damaged = BadInput(f"{name}: not an Earmark model, or a truncated one")
    try:
        members = _members(data, name)
        check_size(len(members[_ABOUT]), name, most_bytes=MAX_ABOUT_BYTES, kind="model's description")
        header = json.loads(members.pop(_ABOUT))
        json.dumps(header, ensure_ascii=False).encode()  # refuses lone surrogates, which cannot be stored
        found, written, about = header["kind"], header["version"], dict(header["about"])
        newer = written > version
    except TooLarge:
        raise
    except (BadInput, KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged from error
    if found != kind:
        raise BadInput(f"{name}: a model for {found}, not for {kind}")
    if newer:
        raise BadInput(f"{name}: written by a newer Earmark; upgrade to open it")
    try:
        arrays = {key.removesuffix(".npy"): decode_array(members.pop(key)) for key in list(members)}
    except ValueError as error:
        raise damaged from error
    return ModelFile(kind, written, about, arrays)


def _members(data: bytes, name: str) -> dict[str, bytes]:
    with open_zip(io.BytesIO(data), name) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_MODEL_BYTES:
            raise TooLarge(f"{name}: unpacks past the limit of {MAX_MODEL_BYTES // 2**20} MB a model")
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError
        return {member.filename: unpack(archive, member) for member in members}
