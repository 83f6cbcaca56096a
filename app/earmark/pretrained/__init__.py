"""Pretrained models, from arrays at 16 kHz to arrays or text. They need the extra `earmark[models]`.

This file is all that the web process imports. The others import their libraries only when a model is used.
"""

from collections.abc import Iterable
from importlib.util import find_spec

from earmark.errors import BadInput

WHISPER = "openai/whisper-large-v3-turbo"
AUDIOBOX = "facebook/audiobox-aesthetics"
RESEMBLYZER, DISTILL_MOS, DNSMOS = "resemblyzer", "distillmos", "dnsmos"
IN_PACKAGES = (RESEMBLYZER, DISTILL_MOS, DNSMOS)  # their weights are installed with the extra
DEFAULT_MODELS = (WHISPER, AUDIOBOX, *IN_PACKAGES)

HOW_TO_INSTALL = 'in Earmark\'s folder, run `make install-models`, or `pip install ".[models]"`'


def missing_packages(packages: Iterable[str]) -> list[str]:
    return [package for package in dict.fromkeys(packages) if find_spec(package) is None]


def require_packages(metric: str, packages: Iterable[str]) -> None:
    if missing := missing_packages(packages):
        raise BadInput(f"{metric} needs earmark[models], and {missing[0]} is not installed: {HOW_TO_INSTALL}")
