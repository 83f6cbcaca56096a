"""The one place that imports pyworld and pysptk.

Both can crash the process on odd input and hold the GIL: never call them in the web process.
"""

import warnings

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message=".*pkg_resources")
    import pysptk
    import pyworld

__all__ = ["pysptk", "pyworld"]
