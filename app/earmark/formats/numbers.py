"""Numbers in users' files: decimals in text, and arrays in .npy files."""

import io
import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Possessive quantifiers: backtracking would take quadratic time on a long run of digits.
DECIMAL = r"[+-]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:[eE][+-]?[0-9]++)?"
_DECIMAL = re.compile(DECIMAL)


def is_decimal(text: str) -> bool:
    return _DECIMAL.fullmatch(text) is not None


def decimal(text: str) -> float:
    """With a decimal point or comma."""
    return float(text.replace(",", "."))


def decode_array(data: bytes) -> NDArray[Any]:
    """The array of a .npy file. Raises ValueError for anything else, and never unpickles."""
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.lib.format.read_array(file := io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # numpy parses the header as a Python literal, which fails in many ways
        raise ValueError("not a plain array, or a truncated one") from error
    if file.read(1):
        raise ValueError("more data follows the array")
    return array
