"""What was said, by whom and from which prompt; and which system said it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Utterance:
    """A sentence that systems speak. None means not known."""

    name: str
    text: str | None = None
    speaker: str | None = None
    prompt: str | None = None  # the path of the clip whose voice was to be taken, as the user's table has it
    language: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # the user's further cells that are not empty


@dataclass(frozen=True)
class System:
    name: str
    group: str | None = None
    step: int | None = None  # of training, if the system is a checkpoint


def speaker_and_stem(speaker: str | None, stem: str) -> str:
    """The name of an utterance whose stem is used by several speakers."""
    return f"{speaker}_{stem}" if speaker and not stem.startswith(f"{speaker}_") else stem
