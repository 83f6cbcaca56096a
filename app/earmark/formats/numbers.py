"""Numbers in text files that have no fixed dialect."""

import re

# Possessive: giving digits back would take quadratic time on a long run of them.
DECIMAL = r"[+-]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:[eE][+-]?[0-9]++)?"
_DECIMAL = re.compile(DECIMAL)


def is_decimal(text: str) -> bool:
    return _DECIMAL.fullmatch(text) is not None


def decimal(text: str) -> float:
    """With a decimal point or comma."""
    return float(text.replace(",", "."))
