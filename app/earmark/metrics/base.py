"""What a metric and a score are."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, get_args
from urllib.parse import quote

from earmark.metrics.model import Model
from earmark.metrics.options import Need
from earmark.metrics.pair import Pair

# `voice` is the prompt, or else the reference. `language` may be unknown: the metric then gets None.
Input = Literal["reference", "prompt", "voice", "text", "language"]


@dataclass(frozen=True)
class Score:
    value: float | None
    reason: str = ""  # why there is no value
    details: Mapping[str, float | str] = field(default_factory=dict)  # further columns
    signature: str = ""  # set by the engine
    failed: bool = False  # the metric threw or crashed, so another try may give a value


@dataclass(frozen=True)
class Metric:
    """A module in a subfolder of this package adds metrics by defining `METRIC`, or a tuple `METRICS`.

    >>> peak = Metric("peak", "Peak", 1, lambda pair: Score(abs(pair.test.samples).max()), inputs=())
    >>> peak.signature({})
    'peak|v1'
    """

    name: str
    title: str
    version: int  # raise it whenever the values change: stored scores are then computed again
    compute: Callable[[Pair], Score]  # may raise Undefined
    settings: tuple[str, ...] = ()  # the Options that the value depends on
    needs: tuple[Need, ...] = ("audio",)  # what the files or the options must provide
    identical: float | None = 0  # a file against itself; None if that depends on the file
    higher_is_closer: bool | None = False  # None: neither direction is
    details: tuple[str, ...] = ()
    sweep_columns: tuple[str, ...] = ()  # the details that `Options.sweep` adds
    comes_with: tuple[str, ...] = ()  # metrics that it should never be read without
    judges_test: bool = True  # False for context, which the report does not set against the ratings
    variant: str = ""  # names another definition under the same column
    inputs: tuple[Input, ...] = ("reference",)  # what it reads besides the clip; () is the clip alone
    model: Model[Any, Any] | None = None  # run in batches beforehand. Such a metric is never a default
    is_default: bool = True  # False: it is computed only when it is asked for
    packages: tuple[str, ...] = ()  # the modules of earmark[models] that it imports
    weight: str = ""  # one of `details`, by which a system's clips are pooled

    def __post_init__(self) -> None:
        if not set(self.inputs) <= set(get_args(Input)):
            raise ValueError(f"inputs is a tuple of any of {get_args(Input)}, not {self.inputs!r}")

    def reads(self, at_hand: Collection[str]) -> set[str]:
        """Its inputs, with `voice` replaced by the one that stands for it."""
        voice = "prompt" if "prompt" in at_hand else "reference"
        return {voice if name == "voice" else name for name in self.inputs}

    def lacks(self, at_hand: Collection[str]) -> list[str]:
        return sorted(self.reads(at_hand) - {"language", *at_hand})

    @property
    def aligns_f0(self) -> bool:
        return "f0" in self.needs and "reference" in self.inputs

    @property
    def label(self) -> str:
        return f"v{self.version}-{self.variant}".removesuffix("-")

    def signature(self, options: Mapping[str, Any]) -> str:
        pairs = (
            f"{name}:{_spelled(options[name])}" for name in self.settings if options.get(name) is not None
        )
        return "|".join([self.name, self.label, *pairs])


def _spelled(setting: str | float) -> str:
    return quote(setting, safe="/@,") if isinstance(setting, str) else f"{setting:.12g}"


# A metric that describes a clip: it compares with nothing, and neither direction is better.
descriptive_metric = partial(Metric, inputs=(), identical=None, higher_is_closer=None)
