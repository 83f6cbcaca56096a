"""What a run with models settles before any work: packages, language, device and the models' files."""

import logging
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from earmark.errors import BadInput
from earmark.metrics import Metric
from earmark.metrics.engine import Request
from earmark.metrics.options import Options
from earmark.metrics.registry import EVERY_INPUT, choose_metrics, model_names, needs_language
from earmark.metrics.text.error_rates import HOW_TO_GIVE_LANGUAGE
from earmark.offline.isolation import run_isolated
from earmark.pretrained import require_packages
from earmark.pretrained.devices import choose_device
from earmark.pretrained.languages import detect_language, language_code

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class Prepared:
    options: Options  # with the device chosen
    settings: dict[str, object]  # for signatures: the options, and what the models say of themselves


def check_packages(metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        require_packages(metric.name, metric.packages)


def with_languages(requests: Sequence[Request], metrics: Sequence[Metric]) -> list[Request]:
    """If a model needs it, the texts that have no language get one, which is detected once for them all."""
    if not needs_language(metrics):
        return list(requests)
    for language in {request.language for request in requests if request.text and request.language}:
        language_code(language)
    if not (texts := [request.text for request in requests if request.text and not request.language]):
        return list(requests)
    try:
        detected = detect_language(texts)
    except BadInput as doubt:
        raise BadInput(f"{doubt}: {HOW_TO_GIVE_LANGUAGE}") from doubt
    log.info("The language of the texts is taken to be `%s`. If it is not, give --language.", detected)
    return [replace(request, language=request.language or detected) for request in requests]


def can_fork() -> bool:
    """A child of a process that has run models waits for threads that it lacks, or cannot reach the GPU."""
    return not sys.modules.keys() & {"torch", "ctranslate2", "onnxruntime"}


def prepare(metrics: Sequence[Metric], options: Options) -> Prepared:
    """In this process. It may download the models."""
    if model_names(metrics, options):
        options = replace(options, device=choose_device(options.device))
    settings = options.settings()
    for metric in metrics:
        settings |= metric.model.facts(options) if metric.model else {}
    return Prepared(options, settings)


def prepare_apart(metrics: Sequence[Metric], options: Options) -> Prepared:
    """In a child process, so that this one can still fork afterwards."""
    names = tuple(metric.name for metric in metrics)
    work = partial(_prepare_by_name, options)
    [(_, prepared)] = run_isolated(work, [[names]], processes=1 if can_fork() else 0)
    if prepared is None:
        raise BadInput("preparing the models crashed, perhaps for lack of memory; choose a smaller --asr")
    return prepared


def _prepare_by_name(options: Options, names: Collection[str]) -> Prepared:
    return prepare(choose_metrics(names, options, inputs=EVERY_INPUT), options)
