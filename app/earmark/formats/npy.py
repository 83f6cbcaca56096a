"""One NumPy array, from the bytes of a .npy file."""

import io
import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy evaluates the header as Python, which fails in many ways, and allocates whatever shape it states.
_HEADER = re.compile(
    rb"\x93NUMPY(?:\x01\0..|[\x02\x03]\0..\0\0)"
    rb"\{'descr': ?'(?:[<>|][iu][1248]|[<>]f[248]|\|b1|<U[1-9][0-9]?)', ?'fortran_order': ?(?:True|False), ?"
    rb"'shape': ?\((?P<shape>(?:(?:0|[1-9][0-9]{0,8})(?:, ?|(?=\)))){0,8})\),? ?\} *\n",
    re.DOTALL,
)


def decode_array(data: bytes) -> NDArray[Any]:
    """Raises ValueError for anything else."""
    header = _HEADER.match(data)
    if not header or math.prod(map(int, re.findall(rb"[0-9]+", header["shape"]))) > len(data):
        raise ValueError("not a plain array, or a truncated one")
    if header.end() != data.index(b"{'descr'") + int.from_bytes(data[8:10], "little"):
        raise ValueError("its header has the wrong length")
    return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
