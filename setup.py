"""Finds the packages, and compiles the inner loops. Everything else is in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

loops = Extension(
    "earmark.dsp._loops",
    ["app/earmark/dsp/_loops.pyx"],
    depends=sorted(map(str, Path("app/earmark/dsp/loops").glob("*.pxi"))),
    # No -march or -ffast-math: a wheel must run, and give the same scores, on any processor of its kind.
    extra_compile_args=[] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno"],
)
beside_app = find_packages(include=["migrations*", "static*", "templates*"])
setup(
    packages=[*find_packages("app"), *(f"earmark.{name}" for name in beside_app)],
    ext_modules=cythonize([loops], build_dir="build"),
)
