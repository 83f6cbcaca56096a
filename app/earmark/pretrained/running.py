"""Loading and calling models of torch, transformers and ONNX, with no side effects on the caller."""

import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from earmark.pretrained.devices import thread_count

Part = TypeVar("Part")
Output = TypeVar("Output")


@contextmanager
def loading() -> Iterator[None]:
    """Keeps a package's messages out of the CSV, and a training loop's random numbers as they were."""
    import torch

    with torch.random.fork_rng(devices=[]), redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@contextmanager
def without_torchaudio() -> Iterator[None]:
    """For packages that import it only to read files. PyPI's build does not load beside a CPU-only torch."""
    placeholder = ModuleType("torchaudio")
    sys.modules.setdefault("torchaudio", placeholder)
    try:
        yield
    finally:
        if sys.modules["torchaudio"] is placeholder:
            del sys.modules["torchaudio"]


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """Gives the module. Its warnings and progress bars are about details that Earmark has chosen."""
    import transformers

    logs = transformers.logging
    level, had_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield transformers
    finally:
        logs.set_verbosity(level)
        if had_bars:
            logs.enable_progress_bar()


def load_transformer(kind: str, folder: Path, device: str, precision: str = "float32") -> tuple[Any, Any]:
    """The model, by the name of its class in transformers, and its feature extractor."""
    with loading(), quiet_transformers() as transformers:
        model = getattr(transformers, kind).from_pretrained(
            folder, dtype=precision, use_safetensors=True, trust_remote_code=False
        )
        extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
    return model.to(device).eval(), extractor


def load_tokenizer(folder: Path) -> Any:
    with quiet_transformers() as transformers:
        return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def load_onnx(path: Path) -> Any:
    """On the CPU: these models are small."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def by_parts(
    run: Callable[[Sequence[Part]], Sequence[Output]], clips: Sequence[Sequence[Part]]
) -> list[list[Output]]:
    """Each clip's outputs. A batch has as many parts as there are clips, so a long clip needs no more memory.

    >>> by_parts(lambda parts: [len(parts)] * len(parts), ["abcd", "e"])
    [[2, 2, 2, 2], [1]]
    """
    parts, size = [part for clip in clips for part in clip], len(clips)
    outputs = (output for start in range(0, len(parts), size) for output in run(parts[start : start + size]))
    return [list(islice(outputs, len(clip))) for clip in clips]
