import numpy as np
import pytest
from scipy import stats

from earmark.stats.looks import LOOKS, THRESHOLDS, chance_of_verdict, look_reached, ratings_at


def test_all_looks_together_give_5_per_cent_false_verdicts():
    looks = np.arange(1, LOOKS + 1)
    correlations = np.sqrt(np.minimum.outer(looks, looks) / np.maximum.outer(looks, looks))
    limits = stats.norm.isf(np.array(THRESHOLDS) / 2)
    never = stats.multivariate_normal(cov=correlations, seed=0).cdf(limits, lower_limit=-limits)
    assert 1 - never == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize("budget", [10, 601, 604])
def test_a_look_is_reached_at_its_planned_number_of_ratings(budget):
    for look in range(1, LOOKS + 1):
        planned = ratings_at(look, budget)
        assert (look_reached(planned - 1, budget), look_reached(planned, budget)) == (look - 1, look)


def test_the_chance_of_a_verdict_equals_a_simulation():
    """After two of five batches with z = 1.5, a batch's true mean is normal around the observed one."""
    rng, so_far = np.random.default_rng(0), 1.5 * np.sqrt(2)
    rest = rng.normal(3 * rng.normal(so_far / 2, np.sqrt(1 / 2), 200_000), np.sqrt(3))
    found = np.abs(so_far + rest) / np.sqrt(5) > stats.norm.isf(0.031 / 3 / 2)
    assert chance_of_verdict(2 * stats.norm.sf(1.5), look=2, family=3) == pytest.approx(
        found.mean(), abs=0.005
    )
