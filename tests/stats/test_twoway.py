import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import calibrate_ratings, calibrate_votes
from benchmarks.simulation import Layout
from earmark.stats.twoway import NO_SHARED_LISTENER, ONE_SENTENCE, UNANIMOUS, TwoWay, share_interval


def crossed(table):
    """Listeners x sentences x systems."""
    listener, sentence, system = np.indices(np.shape(table)).reshape(3, -1).tolist()
    return TwoWay(np.ravel(table), system, listener, sentence)


def test_a_crossed_design_worked_by_hand():
    # Listeners' means 2, 3, 4: a = 1/3. Sentences' means 2, 3, 4: b = 1/3. Cells: c = (12/8)/9 = 1/6.
    estimate = crossed(np.add.outer([1, 2, 3], [0, 1, 2])[..., None]).mean(0)
    df = (1 / 2) ** 2 / (2 * (1 / 3) ** 2 / 2 + (1 / 6) ** 2 / 8)
    assert (estimate.ci_low, estimate.ci_high) == pytest.approx(stats.t.interval(0.95, df, 3, (1 / 2) ** 0.5))


def test_with_one_sentence_a_difference_is_the_paired_t_test():
    table = np.random.default_rng(0).normal(size=(9, 1, 2))
    estimate, expected = crossed(table).difference(0, 1), stats.ttest_rel(table[:, 0, 0], table[:, 0, 1])
    assert (estimate.ci_low, estimate.ci_high) == pytest.approx(tuple(expected.confidence_interval()))
    assert (estimate.p, estimate.reason) == (pytest.approx(expected.pvalue), ONE_SENTENCE)


@pytest.mark.parametrize("layout", [Layout("latin", 24, 24, 2), Layout("uneven crowd", 30, 40, 2)])
def test_intervals_and_verdicts_keep_their_promise(layout):
    usual, two_way, _, false_differences, _ = calibrate_ratings(layout, 500)
    assert usual < 0.85
    assert 0.93 <= two_way <= 0.98
    assert false_differences <= 0.07


def test_preferences_keep_it_too():
    held, by_binomial, false_differences, _ = calibrate_votes(Layout("crossed", 15, 12, 1), 400)
    assert 0.93 <= held <= 0.98
    assert false_differences <= 0.07 < by_binomial


@pytest.mark.parametrize("in_favour", [7, 10, 12, 13])
def test_a_dozen_independent_votes_get_the_exact_test(in_favour):
    estimate = crossed(np.reshape([1] * in_favour + [-1] * (13 - in_favour), (13, 1, 1))).mean(0, signed=True)
    exact = stats.binomtest(in_favour, 13)
    assert estimate.p == pytest.approx(exact.pvalue)
    assert estimate.ci_low <= 2 * exact.proportion_ci().low - 1 + 1e-9
    assert (estimate.ci_low > 0) == (estimate.p < 0.05)


def test_separate_panels_get_the_unpaired_t_test_and_a_caveat():
    first, second = np.random.default_rng(0).normal(size=(2, 9))
    estimate = TwoWay([*first, *second], [0] * 9 + [1] * 9, range(18), [""] * 18).difference(0, 1)
    assert estimate.p == pytest.approx(stats.ttest_ind(first, second).pvalue, abs=0.002)
    assert NO_SHARED_LISTENER in estimate.reason


def test_copies_of_a_case_do_not_narrow_its_share():
    hits = [True] * 14 + [False] * 6
    exact = tuple(stats.binomtest(14, 20).proportion_ci())
    assert share_interval(hits, range(20)) == pytest.approx(exact)
    assert share_interval(hits * 5, [*range(20)] * 5) == pytest.approx(exact)


def test_what_cannot_be_known_is_missing():
    for table, reason in (([[[1], [4], [2]]], "one listener"), (np.full((3, 3, 1), 4), "do not vary")):
        estimate = crossed(table).mean(0)
        assert (estimate.ci_low, estimate.p) == (None, None)
        assert reason in estimate.reason


@pytest.mark.parametrize("listeners", [2, 4, 5, 6, 12])
def test_a_unanimous_vote_gets_the_sign_tests_verdict(listeners):
    estimate = crossed(np.ones((listeners, 1, 1))).mean(0, signed=True)
    assert estimate.reason == UNANIMOUS
    assert (estimate.p < 0.05) == (stats.binomtest(listeners, listeners).pvalue < 0.05)
