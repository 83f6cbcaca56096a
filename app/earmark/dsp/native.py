"""The one place that imports pyworld.

It can crash the process on odd input and holds the GIL: never call it in the web process.
"""

import warnings
from types import ModuleType


def world() -> ModuleType:
    """Imported on first use, as the default metrics do without it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*pkg_resources")
        import pyworld

    return pyworld  # type: ignore[no-any-return]
