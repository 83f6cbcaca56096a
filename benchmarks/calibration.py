"""How often the 95 % interval holds the truth, and equal systems are called different, on simulated ratings.

python -m benchmarks.calibration
"""

import numpy as np

from earmark.stats.twoway import TwoWay, usual_interval

SYSTEMS = 4
# Listeners, sentences, and the share of the stimuli that each listener rates.
DESIGNS = [(20, 10, 1.0), (15, 24, 1.0), (8, 5, 1.0), (40, 12, 0.35), (120, 40, 0.12)]


def calibrate(listeners: int, sentences: int, share: float, *, runs: int) -> tuple[float, float, float]:
    """Coverage of the usual interval and of the two-way one, and the rate of false differences."""
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(runs):
        # Listeners and sentences each have an effect of their own, and one that depends on the system.
        shapes = {
            (listeners, 1, 1): 0.45,
            (1, sentences, 1): 0.2,
            (listeners, 1, SYSTEMS): 0.25,
            (1, sentences, SYSTEMS): 0.3,
            (listeners, sentences, SYSTEMS): 0.65,
        }
        opinion = 3 + sum(rng.normal(0, spread, shape) for shape, spread in shapes.items())
        heard = rng.random(opinion.shape) < share
        ratings = opinion[heard].round().clip(1, 5)
        listener, sentence, system = np.nonzero(heard)
        model = TwoWay(ratings, system.tolist(), listener.tolist(), sentence.tolist())
        mean, (low, high) = model.mean(0), usual_interval(ratings[system == 0])
        outcomes.append((low <= 3 <= high, mean.ci_low <= 3 <= mean.ci_high, model.difference(0, 1).p < 0.05))
    return tuple(np.mean(outcomes, axis=0))


if __name__ == "__main__":
    print("| listeners | sentences | stimuli heard | usual interval | Earmark's | false differences |")
    print("|---|---|---|---|---|---|")
    for design in DESIGNS:
        shares = " | ".join(f"{100 * share:.1f} %" for share in calibrate(*design, runs=4000))
        print(f"| {design[0]} | {design[1]} | {100 * design[2]:.0f} % | {shares} |")
