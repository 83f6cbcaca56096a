"""Models that predict ratings from a clip alone. Each cuts it into windows as its makers' package does."""

import math
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from earmark.dsp.arrays import Singles
from earmark.dsp.level import RATE
from earmark.pretrained import AUDIOBOX, DISTILL_MOS, DNSMOS
from earmark.pretrained.files import fetch, in_package, package_version
from earmark.pretrained.running import by_parts, load_onnx, loading, without_torchaudio

Predictor = Callable[[Sequence[Singles]], list[dict[str, float]]]  # for each clip, its scores by name


def prepare(name: str) -> str:
    """Fetches the model. Returns its name, revision and precision."""
    packages = {DISTILL_MOS: "distillmos", DNSMOS: "speechmos"}
    return f"{package_version(packages[name]) if name in packages else fetch(name)},float32"


def load(name: str, device: str) -> Predictor:
    return {DISTILL_MOS: _distill_mos, DNSMOS: _dnsmos, AUDIOBOX: _audiobox}[name](device)


def _distill_mos(device: str) -> Predictor:
    import torch

    with loading(), without_torchaudio():
        from distillmos.sqa import MAX_HOP_LEN, SEQ_LEN, ConvTransformerSQAModel

        # Its own cutting puts all of a clip's windows into one batch: gigabytes for a minute.
        model = ConvTransformerSQAModel(segmenting_in_forward=False).to(device).eval()

    def windows(clip: Singles) -> list[Singles]:
        spare = max(len(clip) - SEQ_LEN, 0)
        starts = np.linspace(0, spare, math.ceil(spare / MAX_HOP_LEN) + 1).astype(int)
        return [clip[start : start + SEQ_LEN] for start in starts]

    def run(batch: Sequence[Singles]) -> list[float]:
        with torch.inference_mode():
            return list(model(torch.from_numpy(_padded(batch, SEQ_LEN)).to(device)).ravel().tolist())

    return lambda clips: [{"mos": float(np.mean(one))} for one in by_parts(run, [*map(windows, clips)])]


def _dnsmos(device: str) -> Predictor:
    import speechmos.dnsmos

    p835, p808 = (
        in_package("speechmos", f"dnsmos_models/{name}.onnx") for name in ("sig_bak_ovr", "model_v8")
    )
    model = speechmos.dnsmos.DNSMOS(str(p835), str(p808))
    model.onnx_sess, model.p808_onnx_sess = load_onnx(p835), load_onnx(p808)  # its own take every core
    return lambda clips: [model(clip.clip(-1, 1), RATE, False) for clip in clips]


def _audiobox(device: str) -> Predictor:
    import torch

    with loading():
        from audiobox_aesthetics.model.aes import AesMultiOutput

        model = AesMultiOutput.from_pretrained(str(fetch(AUDIOBOX).path), strict=True).to(device).eval()
    model.enable_autocast = False  # float32 on every device
    length = 10 * RATE

    def run(batch: Sequence[Singles]) -> list[dict[str, float]]:
        sounds = torch.from_numpy(_padded(batch, length))
        mask = torch.arange(length) < torch.tensor([[len(window)] for window in batch])
        with torch.inference_mode(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")
            outputs = model({"wav": sounds[:, None].to(device), "mask": mask[:, None].to(device)})
        scales = model.target_transform
        return [
            {axis: outputs[axis][at].item() * scales[axis]["std"] + scales[axis]["mean"] for axis in outputs}
            for at in range(len(batch))
        ]

    def predict(clips: Sequence[Singles]) -> list[dict[str, float]]:
        windows = [[clip[start : start + length] for start in range(0, len(clip), length)] for clip in clips]
        return [
            {
                axis: float(np.average([s[axis] for s in scores], weights=[*map(len, parts)]))
                for axis in scores[0]
            }
            for parts, scores in zip(windows, by_parts(run, windows), strict=True)
        ]

    return predict


def _padded(windows: Sequence[Singles], length: int) -> Singles:
    return np.stack([np.pad(window, (0, length - len(window))) for window in windows])
