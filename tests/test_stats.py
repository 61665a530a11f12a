import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.regression.linear_model import WLS
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportions_ztest

from reportgen.checks.verdicts import Measurement, Threshold, judge
from reportgen.result.base import Estimate
from reportgen.stats import Auc, Mean, Share, difference, errors_of_means, holm, mean_with_margin, p_from_null
from tests.checks.audits import ends

counts = st.integers(1, 400).flatmap(lambda rows: st.tuples(st.integers(0, rows), st.just(rows)))


def share(part, rows):
    return Share(part, rows, rows)


@given(counts)
def test_a_share_has_wilsons_interval(count):
    assert ends(share(*count).estimate()) == pytest.approx(
        proportion_confint(*count, method="wilson"), abs=1e-9
    )


@given(counts, counts)
def test_a_difference_of_shares_has_newcombes_interval(first, second):
    gap = difference(share(*first).estimate(), share(*second).estimate())
    assert ends(gap) == pytest.approx(confint_proportions_2indep(*first, *second, method="newcomb"), abs=1e-9)


@given(counts, counts.filter(lambda count: count[0]))
def test_a_ratio_lies_inside_its_interval(first, second):
    ratio = share(*first).ratio_to(share(*second))
    assert 0 <= ratio.low <= ratio.value + 1e-12
    assert ratio.value < ratio.high + 1e-12 < np.inf


def test_a_ratios_interval_is_close_to_the_score_interval():
    expected = confint_proportions_2indep(95, 226, 215, 412, method="score", compare="ratio")
    assert ends(share(95, 226).ratio_to(share(215, 412))) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("rows", "rates"), [((40, 400), (0.3, 0.6)), ((150, 150), (0.05, 0.1))])
def test_a_ratios_exact_coverage_is_near_95_percent(rows, rates):
    chances = [stats.binom.pmf(np.arange(n + 1), n, rate) for n, rate in zip(rows, rates, strict=True)]
    covered = 0
    for a, b in np.argwhere(np.outer(*chances) > 1e-6):
        ratio = share(int(a), rows[0]).ratio_to(share(int(b), rows[1]))
        covered += chances[0][a] * chances[1][b] * (b > 0 and ratio.low <= rates[0] / rates[1] <= ratio.high)
    assert 0.935 < covered < 0.97


def test_weighted_shares_get_the_score_test_on_effective_rows():
    p_value = Share(30, 100, 61.5).p_against(Share(100, 200, 140.2))
    assert p_value == pytest.approx(proportions_ztest([0.3 * 61.5, 0.5 * 140.2], [61.5, 140.2])[1])


def test_a_mean_has_students_interval_and_cohens_d():
    a, b = np.random.default_rng(0).normal([[0], [1]], [[1], [2]], (2, 25))
    first, second = Mean.of(a, np.ones(25)), Mean.of(b, np.ones(25))
    assert ends(first.estimate()) == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    assert first.standardized_against(second).value == pytest.approx(
        stats.ttest_ind(a, b)[0] * (2 / 25) ** 0.5
    )


def test_auc_matches_scikit_learn_and_delongs_definition_with_ties():
    rng = np.random.default_rng(0)
    positive, negative = rng.integers(2, 10, 60), rng.integers(0, 8, 90)
    auc = Auc.of(*(np.bincount(side, minlength=10) for side in (positive, negative)), 60, 90)
    wins = (np.sign(positive[:, None] - negative) + 1) / 2
    assert auc.value == pytest.approx(roc_auc_score([1] * 60 + [0] * 90, [*positive, *negative]))
    assert auc.error**2 == pytest.approx(wins.mean(1).var(ddof=1) / 60 + wins.mean(0).var(ddof=1) / 90)


def test_drawn_errors_have_the_covariance_of_the_means():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 3)).cumsum(axis=1)
    draws = np.vstack([errors_of_means(values, np.ones(200), rng) for _ in range(20)])
    assert np.cov(draws.T) == pytest.approx(np.cov(values.T) / 200, rel=0.1)


def test_a_p_value_reaches_beyond_the_draws():
    null = np.abs(stats.norm.ppf((np.arange(400) + 0.5) / 400))
    assert p_from_null(3.5, null, 10_000) == pytest.approx(2 * stats.norm.sf(3.5), rel=0.25)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_the_correction_is_holms(p_values):
    order = np.argsort(p_values)
    stepped = [min(1, p_values[k] * (len(order) - rank)) for rank, k in enumerate(order)]
    assert np.take(holm(p_values, len(order)), order) == pytest.approx(np.maximum.accumulate(stepped))


def test_comparisons_not_made_count_as_finding_nothing():
    expected = multipletests([0.02, 0.001, 1, 1, 1], method="holm")[1][:2]
    assert holm([0.02, 0.001], 5) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("numbers", "p_value", "doubt", "status", "severity"),
    [
        ((2.0, 1.5, 2.5), 0.001, None, "flagged", "high"),
        ((1.3, 0.6, 2.0), 0.001, None, "flagged", "medium"),
        ((1.1, 0.6, 1.6), 0.001, None, "flagged", "marginal"),
        ((2.0, 0.1, 4.0), 0.06, None, "inconclusive", None),
        ((0.9, 0.7, 1.1), 0.001, None, "inconclusive", None),
        ((0.8, 0.7, 0.9), 0.001, None, "clear", None),
        ((0.0, 0.0, 0.1), 1, "the group is small", "inconclusive", None),
        ((3.0, 2.9, 3.1), 0, "the group is small", "inconclusive", None),
        ((0.0, np.nan, np.nan), 1, None, "inconclusive", None),
        ((np.nan, np.nan, np.nan), 1, None, "inconclusive", None),
    ],
)
def test_flagged_and_clear_both_need_evidence(numbers, p_value, doubt, status, severity):
    estimate = Estimate(**dict(zip(("value", "low", "high"), numbers, strict=True)))
    (verdict,) = judge([Measurement(estimate, Threshold(1, "number", "1", "Test"), p_value, 1, doubt)])
    assert (verdict.status, verdict.severity) == (status, severity)
    assert ("only just" in verdict.finding("it moves").summary) == (severity == "marginal")


def test_only_just_is_said_of_the_estimate_that_is_near_the_threshold():
    four_fifths = Threshold(0.8, "ratio", "0.8", "Test")
    weighted = Measurement(Estimate(value=0.76, low=0.74, high=0.79), four_fifths, estimator="weighted")
    far = Estimate(value=0.63, low=0.59, high=0.66)
    both = Measurement(far, four_fifths, 0.001, estimator="regression", other=weighted, must_agree=True)
    summary = judge([both])[0].finding("the ratio is 0.63").summary
    assert summary.endswith("under the threshold of 0.8, though only just by the weighted estimate.")


def test_a_weighted_mean_has_one_interval_that_of_a_robust_regression_on_a_constant():
    values = np.random.default_rng(0).exponential(size=50)
    weights = 1 + values
    rows = weights.sum() ** 2 / (weights**2).sum()
    robust = WLS(values, np.ones(50), weights).fit(cov_type="HC0")
    mean, (value, margin) = Mean.of(values, weights), mean_with_margin(values, weights)
    assert mean.error == pytest.approx(robust.bse[0] * np.sqrt(rows / (rows - 1)))
    assert mean.estimate().high == pytest.approx(value + margin)
