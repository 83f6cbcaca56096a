"""Which metrics exist, and which of them a run computes."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points

from earmark.errors import BadInput
from earmark.metrics.base import Metric
from earmark.metrics.options import Need, Options
from earmark.plugins import discover, subpackages

_PACKAGE = "earmark.metrics"  # also the group of the entry points
_PRESETS = f"{_PACKAGE}.presets"
_FIRST = (
    "mcd",
    "ee",
    "ee_floor",
    "ee_excess",
    "ee_estimated",
    "lsd",
    "duration_ratio",
    "vuv_error",
    "f0_rmse",
    "f0_rmse_st",
    "f0_gross_error",
    "f0_corr",
)
_LAST = (
    *("pesq", "stoi", "si_sdr", "wer", "cer", "speaker_similarity"),
    *("predicted_mos", "dnsmos", "dnsmos_p808", "audiobox_pq", "audiobox_ce"),
    *("duration", "speaking_rate", "longest_pause", "clipped", "f0_mean", "f0_std_st"),
)
_NOT_METRICS = {
    *("system", "utterance", "group", "step", "speaker", "language", "text"),
    *("alignment", "events", "signature", "note"),
}
_HOW_TO_GIVE = {
    "reference": "a reference",
    "voice": "a reference, or each utterance's prompt: give --utterances",
    "text": "each utterance's text: give --utterances",
    "prompt": "each utterance's prompt: give --utterances",
    "events": "pitch events: give --labels a file or folder, or `auto`",
    "inversion": "a model: give --inversion",
    "ema": "a model and the reference's measured EMA: give --inversion and --ema",
}
_FROM_AUDIO: tuple[Need, ...] = ("audio", "cepstra", "f0")
EVERY_INPUT = ("reference", "prompt", "text")

# Names that stand for several metrics. They take only those that the input allows, and none with a model.
SETS: dict[str, Callable[[Metric], bool]] = {
    "all": lambda metric: True,
    "paired": lambda metric: metric.inputs == ("reference",),
}
# Names for the default metrics together with these, as far as the input allows.
PURPOSES = {"tts": ("wer", "cer", "speaker_similarity", "predicted_mos"), "codec": ("pesq", "stoi", "si_sdr")}

log = logging.getLogger("earmark")


@cache
def all_metrics() -> dict[str, Metric]:
    """By name, in the order of the table's columns.

    >>> all_metrics()["speaking_rate"].inputs
    ('text',)
    """
    built_in: list[Metric] = []
    for folder in subpackages(_PACKAGE):
        if folder != _PRESETS:
            built_in += discover(folder, "METRIC")
            built_in += [metric for several in discover(folder, "METRICS") for metric in several]
    order = [*_FIRST, *(metric.name for metric in built_in if metric.name not in _LAST), *_LAST]
    built_in.sort(key=lambda m: ("events" in m.needs, order.index(m.name.removesuffix("_events"))))
    metrics = {metric.name: metric for metric in built_in}
    for source, metric in _plugged_in():
        is_taken = metric.name in {*metrics, *_NOT_METRICS, *SETS, *PURPOSES}
        if is_taken or not re.fullmatch(r"[a-z][a-z0-9_]*", metric.name):
            log.warning("%s is left out: its name must be new, and of a-z, 0-9 and _", source)
        else:
            metrics[metric.name] = metric
    # Comparisons with the reference come first, so that their columns are in one place in every table.
    return dict(sorted(metrics.items(), key=lambda item: not SETS["paired"](item[1])))


@cache
def presets() -> dict[str, dict[str, Metric]]:
    """Each preset's definitions, by column."""
    found = discover(_PRESETS, "METRICS")
    return {metrics[0].variant: {metric.name: metric for metric in metrics} for metrics in found}


def choose_metrics(
    names: str | Iterable[str] | None = None,
    options: Options = Options(),  # noqa: B008
    *,
    available: Collection[Need] = _FROM_AUDIO,
    inputs: Collection[str] = ("reference",),
    default: str | None = None,
) -> list[Metric]:
    """As `possible_metrics`, but a name that is unknown or cannot be computed is an error.

    >>> [metric.name for metric in choose_metrics(inputs=[])]
    ['duration', 'longest_pause', 'clipped', 'f0_mean', 'f0_std_st']
    """
    if options.preset is not None and options.preset not in presets():
        raise BadInput(f"there is no preset {options.preset!r}; choose from {', '.join(presets())}")
    wanted = None if names is None else metric_names(names)
    for name in wanted or ():
        if name in all_metrics() and (lack := what_it_lacks(all_metrics()[name], options, inputs)):
            raise BadInput(lack)
    if not (chosen := possible_metrics(wanted, options, available=available, inputs=inputs, default=default)):
        lacks = (what_it_lacks(m, options, inputs) for m in presets().get(options.preset or "", {}).values())
        raise BadInput(next(filter(None, lacks), "none of these metrics can be computed without a reference"))
    return chosen


def what_it_lacks(metric: Metric, options: Options, inputs: Collection[str]) -> str:
    """A message with the cure; empty if it can be computed."""
    not_offered = (need for need in metric.needs if need in _HOW_TO_GIVE and need not in options.offers)
    if not (lacking := [*metric.lacks(inputs), *not_offered]):
        return ""
    first = "voice" if lacking[0] == "reference" and "voice" in metric.inputs else lacking[0]
    return f"{metric.name} needs {_HOW_TO_GIVE[first]}"


def possible_metrics(
    names: Iterable[str] | None,
    options: Options,
    *,
    available: Collection[Need] = _FROM_AUDIO,
    inputs: Collection[str],
    default: str | None = None,
) -> list[Metric]:
    """Those of `names` that can be computed. `available` is what the files hold.

    The `default` set is `all`, or `paired` if there is a reference and no text or prompt.
    """
    preset = presets().get(options.preset or "", {})
    known = {name: m for name, m in (all_metrics() | preset).items() if not m.lacks(inputs)}
    in_sets = {*available, *options.offers}
    if "ema" in in_sets:  # measured movements replace the estimated ones
        in_sets.remove("inversion")
    default = default or ("paired" if set(inputs) == {"reference"} else "all")
    wanted: list[str] = []
    for name in [default] if names is None else names:
        wanted += [default, *PURPOSES[name]] if name in PURPOSES else [name]
    chosen: list[str] = []
    for name in wanted:
        if name in SETS:
            members = [
                m for m in known.values() if in_sets.issuperset(m.needs) and m.is_default and not m.model
            ]
            chosen += preset or [metric.name for metric in members if SETS[name](metric)]
        elif name in known and {*_FROM_AUDIO, *options.offers}.issuperset(known[name].needs):
            chosen += known[name].comes_with or [name]
    return [known[name] for name in dict.fromkeys(chosen) if name in known]


def metric_names(names: str | Iterable[str]) -> list[str]:
    """From a list, or from text with commas. Each must be a metric or a set."""
    wanted = [name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    for name in wanted or [""]:
        if name not in (known := [*all_metrics(), *SETS, *PURPOSES]):
            raise BadInput(f"there is no metric {name!r}; choose from {', '.join(known)}")
    return wanted


def model_names(metrics: Iterable[Metric], options: Options) -> set[str]:
    """The pretrained models that these metrics load."""
    return {metric.model.name(options) for metric in metrics if metric.model and metric.model.name}


def needs_language(metrics: Iterable[Metric]) -> bool:
    return any(metric.model and metric.model.needs_language for metric in metrics)


def scores_reference(metrics: Iterable[Metric], inputs: Collection[str] = EVERY_INPUT) -> bool:
    """Whether the reference gets rows too: it does if some metric needs no reference."""
    return any("reference" not in metric.reads(inputs) for metric in metrics)


def _plugged_in() -> Iterator[tuple[str, Metric]]:
    for entry in sorted(entry_points(group=_PACKAGE), key=lambda entry: entry.name):
        source = f"The metric {entry.name} ({entry.value})"
        try:
            metric = entry.load()
        except Exception as error:  # another package's fault must not stop the rest
            log.warning("%s is left out: %r", source, error)
            continue
        if isinstance(metric, Metric):
            yield source, metric
        else:
            log.warning("%s is left out: it is no earmark.metrics.Metric", source)
