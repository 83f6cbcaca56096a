"""A model's files, from the Hugging Face hub or from the disk. Pickles and code are never among them."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from earmark.errors import BadInput, file_errors

_WEIGHTS = ("model.safetensors", "model-*.safetensors")
_SETTINGS = ("*.json", "*.txt")
_ONNX = ("*.onnx",)
_REVISION_LENGTH = 12


@dataclass(frozen=True)
class ModelFiles:
    name: str  # of a folder, only its last part: the name goes into signatures
    revision: str  # the hub's commit, or a hash of the files
    path: Path  # a folder for transformers, or an ONNX file

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    @property
    def is_onnx(self) -> bool:
        return self.path.is_file()

    def settings(self, file: str = "config.json") -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / file).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise BadInput(f"{self.name}: its {file} is missing or damaged") from error

    def is_for(self, task: str) -> bool:
        """Such as `ForCTC`. Without that head, transformers would load the model with a random one."""
        return not self.is_onnx and any(
            name.endswith(task) for name in self.settings().get("architectures", ())
        )


@cache
def fetch(name: str) -> ModelFiles:
    """`name` is a path, or OWNER/MODEL on the hub with an optional @REVISION."""
    path = Path(name).expanduser()
    if not path.exists():
        folder = _download(name, _WEIGHTS)
        if not _matching(folder, _WEIGHTS):
            folder = _download(name, _ONNX)
        return ModelFiles(name.partition("@")[0], folder.name[:_REVISION_LENGTH], _model_in(folder, name))
    model, digest = _model_in(path, name), hashlib.sha256()
    with file_errors(name):
        for file in [model] if model.is_file() else _matching(model, (*_WEIGHTS, *_SETTINGS)):
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return ModelFiles(path.absolute().name, digest.hexdigest()[:_REVISION_LENGTH], model)


def in_package(package: str, file: str) -> Path:
    """A file of an installed package, without importing that."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent / file


def package_version(package: str) -> str:
    return f"{package}@{version(package)}"


def _download(name: str, weights: tuple[str, ...]) -> Path:
    """What is in the hub's cache comes first, so that a model's revision never changes by itself."""
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    snapshot = partial(
        snapshot_download, repository, revision=revision or None, allow_patterns=[*weights, *_SETTINGS]
    )
    with suppress(OSError, ValueError):
        if _matching(folder := Path(snapshot(local_files_only=True)), weights):
            return folder
    try:
        return Path(snapshot())
    except Exception as error:  # the hub's client and its HTTP library each raise their own kinds
        cause = str(error).strip().partition("\n")[0]
        raise BadInput(
            f"{name}: there is no such file or folder, and it cannot be fetched from huggingface.co "
            f"({cause}). Check the name and the connection, or download it elsewhere and give its folder"
        ) from error


def _model_in(path: Path, name: str) -> Path:
    if _matching(path, _WEIGHTS):
        return path
    onnx_files = [path] if path.suffix.lower() == ".onnx" else _matching(path, _ONNX)
    if len(onnx_files) > 1:
        raise BadInput(f"{name} has several ONNX files; give the path of one, such as {onnx_files[0]}")
    if not onnx_files:
        raise BadInput(
            f"{name} has no model.safetensors and no ONNX file. Earmark loads no .bin or .pt file, since "
            "those can run code. If you trust the model, load it in transformers and call save_pretrained"
        )
    return onnx_files[0]


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted(file for pattern in patterns for file in folder.glob(pattern))
