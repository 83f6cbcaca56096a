"""Trains a converter on parallel utterances: align, fit, convert, and again."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.dsp.arrays import Floats
from earmark.dsp.dtw import dtw
from earmark.dsp.level import FRAME_SECONDS
from earmark.errors import BadInput
from earmark.voice.conversion.analysis import ORDER, Analysis
from earmark.voice.conversion.converter import METHODS, MOST_MIXTURES, Converter
from earmark.voice.conversion.gmm import with_deltas
from earmark.voice.conversion.mixture import CepstralMap
from earmark.voice.conversion.pitch import PitchMap

Pairs = Sequence[tuple[Analysis, Analysis]]

_ALIGNMENTS = 3
_LEAST_FRAMES_A_MIXTURE = 20
_USUAL_FRAMES_A_MIXTURE = 150
_MOST_BY_DEFAULT = 64
_MOST_FRAMES = 60_000  # frames 5 ms apart are much alike, so a large corpus is thinned evenly
_MOST_VARIANCE_GAIN = 4


def check_settings(method: str, mixtures: int | None) -> None:
    if method not in METHODS:
        raise BadInput(f"method is one of {', '.join(METHODS)}, not {method!r}")
    if mixtures is not None and not 1 <= mixtures <= MOST_MIXTURES:
        raise BadInput(f"mixtures must be 1-{MOST_MIXTURES}")


def fit(
    pairs: Pairs, *, method: str, mixtures: int | None = None, global_variance: bool = False
) -> Converter:
    """Each pair is one sentence from the source and from the target. The same pairs give the same model."""
    check_settings(method, mixtures)
    mixtures = _mixtures_for(pairs, mixtures)
    sources, targets = zip(*pairs, strict=True)
    # There is no model yet for the first alignment: shift by the difference between the speakers' means.
    shift = _mean_cepstrum(targets) - _mean_cepstrum(sources)
    converted = [source.cepstra[source.spoken] + shift for source in sources]
    cepstral_map: CepstralMap | None = None
    with threadpool_limits(1):  # else the rounding, and so the model, depends on the number of cores
        for _ in range(_ALIGNMENTS):
            cepstral_map = METHODS[method].fit(*_aligned(pairs, converted), mixtures, cepstral_map)
            converted = [cepstral_map.convert(source.cepstra)[source.spoken] for source in sources]
    assert cepstral_map is not None
    return Converter(
        cepstral_map,
        PitchMap.fit([source.f0 for source in sources], [target.f0 for target in targets]),
        variance_gains=_variance_gains(converted, targets) if global_variance else np.ones(ORDER),
    )


def _mixtures_for(pairs: Pairs, requested: int | None) -> int:
    frames = sum(min(len(source.spoken), len(target.spoken)) for source, target in pairs)
    usual = 2 ** int(np.log2(np.clip(frames / _USUAL_FRAMES_A_MIXTURE, 1, _MOST_BY_DEFAULT)))
    mixtures = requested or usual
    if (most := frames // _LEAST_FRAMES_A_MIXTURE) < mixtures:
        raise BadInput(
            f"{frames * FRAME_SECONDS:.1f} s of parallel speech is too little for {mixtures} mixtures; "
            f"give more utterances{f', or at most {most} mixtures ({usual} would suit)' if most else ''}"
        )
    return mixtures


def _mean_cepstrum(analyses: Sequence[Analysis]) -> Floats:
    return np.asarray(np.mean([one.cepstra[one.spoken].mean(axis=0) for one in analyses], axis=0))


def _aligned(pairs: Pairs, converted: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The source's and the target's frames with deltas, paired by the converted speech's DTW path."""
    paths = list(map(dtw, converted, (target.cepstra[target.spoken] for _, target in pairs)))
    step = -(-sum(len(path.first) for path in paths) // _MOST_FRAMES)
    sources, targets = [], []
    for (source, target), path in zip(pairs, paths, strict=True):
        sources.append(with_deltas(source.cepstra)[source.spoken[path.first[::step]]])
        targets.append(with_deltas(target.cepstra)[target.spoken[path.second[::step]]])
    return np.concatenate(sources), np.concatenate(targets)


def _variance_gains(converted: Sequence[Floats], targets: Sequence[Analysis]) -> Floats:
    """The factors that give converted utterances the same mean variance as the target's."""
    wanted = np.mean([target.cepstra[target.spoken].var(axis=0) for target in targets], axis=0)
    reached = np.mean([cepstra.var(axis=0) for cepstra in converted], axis=0)
    return np.asarray(np.minimum(np.sqrt(wanted / (reached + 1e-12)), _MOST_VARIANCE_GAIN))
