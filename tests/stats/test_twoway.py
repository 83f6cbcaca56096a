import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import calibrate
from earmark.stats.twoway import ONE_SENTENCE, UNANIMOUS, TwoWay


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


@pytest.mark.parametrize("design", [(20, 10, 1.0), (40, 12, 0.35)])
def test_intervals_and_verdicts_keep_their_promise(design):
    usual, two_way, false_differences = calibrate(*design, runs=800)
    assert usual < 0.85
    assert 0.93 <= two_way <= 0.98
    assert false_differences <= 0.07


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
