import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from earmark.stats.correlation import associate
from earmark.stats.friedman import friedman
from earmark.stats.rescale import rescale
from earmark.stats.significance import holm


def friedman_of(table):
    table = np.array(table, float)
    block, treatment = np.nonzero(np.isfinite(table))
    return friedman(table[block, treatment], block.tolist(), treatment.tolist())


def test_friedman_with_ties_equals_scipy():
    table = np.random.default_rng(0).integers(0, 5, (15, 24))
    result, expected = friedman_of(table), stats.friedmanchisquare(*table.T)
    assert (result.test, result.df) == ("Friedman", 23)
    assert (result.chi2, result.p, result.kendall_w) == pytest.approx((*expected, expected[0] / (15 * 23)))


def test_two_treatments_give_the_sign_tests_chi_square():
    result = friedman_of([[1, 2]] * 7 + [[2, 1]] * 2 + [[3, 3]])
    assert (result.chi2, result.df) == (pytest.approx((7 - 2) ** 2 / 9), 1)


def test_skillings_mack_worked_by_hand():
    # A = (-sqrt 3 - 1, 1 - 1, sqrt 3 + 1); the covariance has a diagonal of 3, 4, 3 and corners of -1.
    result = friedman_of([[1, 2, 3], [1, 2, np.nan], [np.nan, 1, 2]])
    assert (result.test, result.df, result.kendall_w) == ("Skillings-Mack", 2, None)
    assert result.chi2 == pytest.approx(2 * (3**0.5 + 1) ** 2 / 4)


@pytest.mark.parametrize("table", [[[1, 2, 3]], [[1], [2]], [[2, 2], [3, 3]]])
def test_friedman_without_information_has_a_reason(table):
    result = friedman_of(table)
    assert result.chi2 is result.p is None
    assert result.reason


def test_holm_equals_statsmodels():
    p = [0.04, 0.001, 0.03, 0.6, 0.012]
    assert holm([*p, None]) == pytest.approx([*multipletests(p, method="holm")[1], None])


def test_rescaling():
    np.testing.assert_array_equal(rescale([1, 2, 3, 2, 2], "aaabb", low=0, high=4), [0, 2, 4, np.nan, np.nan])


def test_correlation_equals_scipy():
    x, y = np.random.default_rng(0).normal(size=(2, 12)).cumsum(axis=0)
    result, expected = associate(x, y), stats.pearsonr(x, y)
    assert (result.pearson, result.p) == pytest.approx(tuple(expected))
    assert (result.ci_low, result.ci_high) == pytest.approx(tuple(expected.confidence_interval()))
    assert associate([1, 1, 1], [1, 2, 3]).reason == "the metric is constant"


def test_copies_of_a_sentence_do_not_narrow_the_interval():
    x, y = np.random.default_rng(0).normal(size=(2, 30)).cumsum(axis=0)
    once, tenfold = (associate(np.tile(x, n), np.tile(y, n), list(range(30)) * n) for n in (1, 10))
    assert (tenfold.ci_low, tenfold.ci_high) == pytest.approx((once.ci_low, once.ci_high))
    assert once.ci_low < once.pearson < once.ci_high
