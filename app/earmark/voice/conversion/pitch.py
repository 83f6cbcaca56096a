"""F0 conversion: log F0 takes the target's mean and variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from earmark.dsp.arrays import Floats

_RANGE_HZ = (40, 1000)  # limits tracking errors, which the conversion may enlarge
_LEAST_DEVIATION = 0.01  # keeps a monotone voice's jitter from being stretched into a melody
_PRIOR_SQUARES = 0.03**2  # pulls f0_level_share towards 1, with the weight of about one sentence


@dataclass(frozen=True)
class PitchMap:
    log_f0_means: Floats  # source, target
    log_f0_deviations: Floats
    # How much of a sentence's offset from the source's mean F0 is kept, from 0 to 1. High if both speakers
    # vary their pitch together (acted styles); low if the source only drifts between sessions.
    f0_level_share: Floats

    @classmethod
    def fit(cls, sources: Sequence[Floats], targets: Sequence[Floats]) -> Self:
        """From the contours of parallel sentences, in Hz with 0 for unvoiced."""
        logs = [[np.log(f0[f0 > 0]) for f0 in side] for side in (sources, targets)]
        pooled = [np.concatenate(side) for side in logs]
        deviations = np.maximum([side.std() for side in pooled], _LEAST_DEVIATION)
        levels = np.array([[sentence.mean() for sentence in side] for side in logs])
        source, target = levels - levels.mean(axis=1, keepdims=True)
        source *= deviations[1] / deviations[0]
        share = (source @ target + _PRIOR_SQUARES) / (source @ source + _PRIOR_SQUARES)
        return cls(np.array([side.mean() for side in pooled]), deviations, np.array(share.clip(0, 1)))

    def convert(self, f0: Floats) -> Floats:
        means, deviations = self.log_f0_means, self.log_f0_deviations
        heights = np.log(f0[f0 > 0]) - means[0]
        heights -= (1 - self.f0_level_share) * heights.mean()
        converted = np.zeros(len(f0))
        converted[f0 > 0] = np.exp(
            (means[1] + heights * deviations[1] / deviations[0]).clip(*np.log(_RANGE_HZ))
        )
        return converted
