"""Finds the methods and metrics, so that adding one is adding a file."""

import importlib
import pkgutil
from typing import Any


def discover(package: str, attribute: str) -> list[Any]:
    """The value of `attribute` in each module of `package` that defines it."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    modules = (importlib.import_module(f"{package}.{module.name}") for module in found)
    return [getattr(module, attribute) for module in modules if hasattr(module, attribute)]


def subpackages(package: str) -> list[str]:
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [f"{package}.{module.name}" for module in found if module.ispkg]
