"""How often the results table's intervals for scores hold the truth, and how often equal systems differ.

python -m benchmarks.score_intervals [RUNS]
"""

import sys
from typing import NamedTuple

import numpy as np

from earmark.stats import pooled

_SPEAKER_SD, _SENTENCE_SD = 0.3, 0.5  # of a score whose noise is 1, or of the logarithm of a rate
_BURSTS = 0.3  # the shape of a gamma factor on a clip's rate


class Setting(NamedTuple):
    speakers: list[int]  # the utterances of each
    rate: float = 0  # of word errors; 0 for a score with normal noise
    bursts: bool = False
    failures: float = 0  # the share of clips in which every word is wrong


SETTINGS = {
    "a score, 30 utterances": Setting([30]),
    "a score, 5 speakers": Setting([10] * 5),
    "a score, 5 speakers with 5 to 60 utterances": Setting([5, 5, 10, 20, 60]),
    "WER of 1 %, 100 utterances": Setting([100], 0.01),
    "WER of 2 % in bursts, 30 utterances": Setting([30], 0.02, bursts=True),
    "WER of 2 % in bursts, 5 speakers": Setting([20] * 5, 0.02, bursts=True),
    "WER of 10 % in bursts, 5 speakers": Setting([10] * 5, 0.1, bursts=True),
    "WER of 1 %, and 1 % of clips fail whole, 100 utterances": Setting([100], 0.01, failures=0.01),
    "the same, 500 utterances": Setting([500], 0.01, failures=0.01),
}


def two_equal_systems(setting, rng):
    """Speakers and sentences differ, and each system suits some speakers better."""
    speaker = np.repeat(range(len(setting.speakers)), setting.speakers)
    n, speaker_sd = len(speaker), _SPEAKER_SD if setting.speakers[1:] else 0
    shared = rng.normal(0, speaker_sd, n)[speaker] + rng.normal(0, _SENTENCE_SD, n)
    words = rng.integers(5, 25, n).astype(float)
    for _ in range(2):
        level = shared + rng.normal(0, speaker_sd, n)[speaker]
        if not setting.rate:
            yield pooled.Sample(level + rng.normal(size=n), np.ones(n), speaker)
            continue
        expected = setting.rate * words * np.exp(level - speaker_sd**2 - _SENTENCE_SD**2 / 2)
        errors = rng.poisson(expected * rng.gamma(_BURSTS, 1 / _BURSTS, n) if setting.bursts else expected)
        yield pooled.Sample(np.where(rng.random(n) < setting.failures, 1, errors / words), words, speaker)


def simulate(setting, runs):
    """In per cent: a mean's interval holds, the two differ, and a score is 0."""
    rng, outcomes = np.random.default_rng(0), []
    truth = setting.failures + (1 - setting.failures) * setting.rate
    for _ in range(runs):
        a, b = two_equal_systems(setting, rng)
        mean = pooled.error_rate(a, usual_error=1) if setting.rate else pooled.mean(a)
        differ = pooled.difference(a, b).p < 0.05
        outcomes.append([mean.ci_low <= truth <= mean.ci_high, differ, np.mean(a.values == 0)])
    return 100 * np.mean(outcomes, axis=0)


if __name__ == "__main__":
    print("| Setting | Scores of 0 | Interval holds | Equal systems differ |\n|---|---|---|---|")
    for name, setting in SETTINGS.items():
        holds, differ, zeros = simulate(setting, int(sys.argv[1]) if sys.argv[1:] else 4000)
        print(f"| {name} | {zeros:.0f} % | {holds:.1f} % | {differ:.1f} % |")
