"""Model files: a zip of NumPy arrays and one JSON text. Never a pickle, so opening one runs no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import BadInput, TooLarge
from earmark.formats.text import read_bytes

MAX_MODEL_BYTES = 512 * 2**20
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
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_MODEL_BYTES:
                raise TooLarge(f"{name}: unpacks past the limit of {MAX_MODEL_BYTES // 2**20} MB a model")
            if any(member.compress_type != zipfile.ZIP_STORED for member in members):
                raise zipfile.BadZipFile
            header = json.loads(archive.read(_ABOUT))
            if header["kind"] != kind:
                raise BadInput(f"{name}: a model for {header['kind']}, not for {kind}")
            if header["version"] > version:
                raise BadInput(f"{name}: written by a newer Earmark; upgrade to open it")
            arrays = {
                member.filename.removesuffix(".npy"): np.lib.format.read_array(archive.open(member))
                for member in members
                if member.filename != _ABOUT
            }
            return ModelFile(kind, header["version"], dict(header["about"]), arrays)
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        TypeError,
        ValueError,
        EOFError,
        MemoryError,
        RuntimeError,
    ) as error:
        raise BadInput(f"{name}: not an Earmark model, or a truncated one") from error
