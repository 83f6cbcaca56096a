"""What a model expects listeners to say of a clip. These are no MOS: nobody has listened."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from earmark.metrics.base import Metric, Score
from earmark.metrics.model import Model
from earmark.metrics.options import Options
from earmark.metrics.recording import Recording
from earmark.pretrained import AUDIOBOX, DISTILL_MOS, DNSMOS

if TYPE_CHECKING:
    from earmark.pretrained.quality import Predictor


def _run(predict: "Predictor", recordings: Sequence[Recording]) -> list[dict[str, float]]:
    from earmark.pretrained.pieces import whole

    return predict([whole(recording.speech) for recording in recordings])


def _load(name: str, options: Options) -> "Predictor":
    from earmark.pretrained import devices, quality

    return quality.load(name, devices.choose_device(options.device))


def _prepare(name: str, setting: str, options: Options) -> dict[str, str]:
    from earmark.pretrained import quality

    return {setting: quality.prepare(name)}


def _metrics(name: str, setting: str, packages: tuple[str, ...], **columns: tuple[str, str]) -> list[Metric]:
    """`columns` has each metric's title, and the model's name for that output."""
    model = Model(
        partial(_load, name),
        _run,
        4,
        ("device",),
        name=lambda _: name,
        prepare=partial(_prepare, name, setting),
    )

    def metric(column: str, title: str, output: str) -> Metric:
        return Metric(
            column,
            title,
            version=1,
            compute=lambda pair: Score(model.output(pair.test)[output]),
            settings=(setting,),
            identical=None,
            higher_is_closer=True,
            inputs=(),
            model=model,
            packages=("torch", *packages),
        )

    return [metric(column, *about) for column, about in columns.items()]


METRICS = (
    *_metrics(
        DISTILL_MOS, "mos_model", ("distillmos",), predicted_mos=("Predicted MOS (Distill-MOS)", "mos")
    ),
    *_metrics(
        DNSMOS,
        "dnsmos_model",
        ("speechmos", "onnxruntime", "librosa"),
        dnsmos=("Predicted quality (DNSMOS P.835)", "ovrl_mos"),
        dnsmos_p808=("Predicted quality (DNSMOS P.808)", "p808_mos"),
    ),
    *_metrics(
        AUDIOBOX,
        "audiobox_model",
        ("audiobox_aesthetics",),
        audiobox_pq=("Predicted production quality (Audiobox)", "PQ"),
        audiobox_ce=("Predicted enjoyment (Audiobox)", "CE"),
    ),
)
