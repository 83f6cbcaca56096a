import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from benchmarks.score_intervals import SETTINGS, simulate
from earmark.stats import pooled

RNG = np.random.default_rng(0)


def sample(values, weights=None, speakers=None):
    n = len(values)
    weights, speakers = np.ones(n) if weights is None else weights, [-1] * n if speakers is None else speakers
    return pooled.Sample(np.array(values, float), np.array(weights, float), np.array(speakers))


def test_without_speakers_a_difference_is_the_paired_t_test():
    a, b = RNG.normal(size=(2, 12))
    found, expected = pooled.difference(sample(a), sample(b)), stats.ttest_rel(a, b)
    assert (found.p, found.ci_low, found.ci_high) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


def test_with_equal_speakers_it_is_the_t_test_of_their_means():
    a, b = RNG.normal(size=(2, 5, 4))
    speakers = np.repeat(range(5), 4)
    found = pooled.difference(sample(a.ravel(), None, speakers), sample(b.ravel(), None, speakers))
    assert found.p == pytest.approx(stats.ttest_rel(a.mean(axis=1), b.mean(axis=1)).pvalue)


def test_two_speakers_are_no_sample_of_speakers():
    values = RNG.normal(size=8)
    assert pooled.mean(sample(values, None, [0, 1] * 4)) == pooled.mean(sample(values))


def test_a_pooled_mean_has_the_variance_of_a_weighted_regression():
    values, weights = RNG.normal(size=20), RNG.integers(3, 30, 20)
    fit = sm.WLS(values, np.ones(20), weights).fit(cov_type="HC2")
    scores = sample(values, weights)
    assert scores.mean == pytest.approx(fit.params[0])
    assert np.linalg.norm(scores.influence(scores.clusters)) == pytest.approx(fit.bse[0])


def test_single_errors_in_many_clips_get_the_exact_poisson_interval():
    found = pooled.error_rate(sample([1] * 3 + [0] * 9997))
    ends = stats.chi2.ppf([0.025, 0.975], [6, 8]) / 2 / 10_000
    assert (found.ci_low, found.ci_high) == pytest.approx(ends, rel=0.002)


def test_scores_that_never_vary():
    assert pooled.error_rate(sample([0, 0, 0])).reason == pooled.NO_SPREAD
    assert pooled.difference(sample([1, 2, 3]), sample([1, 2, 3])).p == 1
    assert pooled.difference(sample([2, 3, 4]), sample([1, 2, 3])).p > 0.05
    assert pooled.difference(sample(np.arange(9) + 1), sample(np.arange(9))).p < 0.05


@pytest.mark.parametrize("name", [name for name, setting in SETTINGS.items() if not setting.failures])
def test_intervals_hold_and_equal_systems_seldom_differ(name):
    holds, differ, _ = simulate(SETTINGS[name], runs=1200)
    assert 93 <= holds <= 98
    assert differ <= 7
