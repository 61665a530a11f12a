"""The group tables, and the two checks that need no model."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from reportgen import run_audit
from tests.checks.audits import counted, ends, finding, flags, of_scores, row

CLASSIFIER = {"model_keys": {"positive_class": 1}, "data": {"target": "y"}}


def calibrated(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    score = expit(rng.normal(0, 2, rows))
    columns = {"score": score, "y": (rng.random(rows) < score).astype(int), "w": rng.lognormal(0, 0.8, rows)}
    return pd.DataFrame({"group": rng.choice(["a", "b"], rows), **columns})


def test_a_group_that_is_never_favored_is_flagged():
    found = of_scores(counted(a=(50, 100), b=(0, 40), c=(0, 11)))
    flag = finding(found, "outcome_disparity/group/-/b")
    assert (flag.severity, flag.estimate.value, flag.people_affected) == ("high", 0, 20)
    assert row(found, "c").selection_rate.high == pytest.approx(0.2588, abs=1e-4)


def test_when_nobody_is_favored_nothing_is_clear():
    found = of_scores(counted(a=(50, 100), b=(40, 90)), outcome={"favorable": "high", "threshold": 2})
    assert finding(found, "outcome_disparity/group/-/b").status == "inconclusive"
    assert any("Nobody gets" in line for line in found.not_tested)


def test_exactly_four_fifths_is_not_under_four_fifths():
    assert (1200 / 2000) / (1500 / 2000) < 0.8
    at, under = (of_scores(counted(a=(1500, 2000), b=(favored, 2000))) for favored in (1200, 1199))
    assert (row(at, "b").impact_ratio.value, flags(at)) == (0.8, [])
    assert "a ratio of 0.799, only just under" in finding(under, "outcome_disparity/group/-/b").summary


def test_a_picked_reference_is_corrected_over_all_pairs():
    table = counted(a=(70, 100), b=(50, 100), **dict.fromkeys("cdef", (62, 100)))
    picked, named = (
        finding(of_scores(table, {"group": options}), "outcome_disparity/group/-/b")
        for options in ({}, {"reference": "a"})
    )
    exact = stats.fisher_exact([[70, 30], [50, 50]]).pvalue
    assert (picked.p_value, picked.status) == (pytest.approx(15 * exact), "inconclusive")
    assert (named.p_value, named.status) == (pytest.approx(5 * exact), "flagged")


def test_the_spec_sets_the_threshold_and_its_source():
    table, name = counted(a=(1000, 2000), b=(860, 2000)), "outcome_disparity/group/-/b"
    assert finding(of_scores(table), name).status == "clear"
    flag = finding(of_scores(table, checks={"outcome_disparity": {"min_ratio": 0.9, "source": "FL-3"}}), name)
    assert (flag.status, flag.threshold, flag.threshold_source) == ("flagged", 0.9, "FL-3")


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_groups_row_matches_scikit_learn(weight):
    table = calibrated()
    found = of_scores(
        table, {"group": {"reference": "a"}}, {"positive_class": 1}, data={"target": "y", "weight": weight}
    )
    own, other = (table[table.group == name].assign(**({} if weight else {"w": 1})) for name in "ba")
    (_, false_positives), (false_negatives, _) = metrics.confusion_matrix(
        own.y, own.score >= 0.5, sample_weight=own.w, normalize="true"
    )
    rate, reference_rate = (np.average(one.score >= 0.5, weights=one.w) for one in (own, other))
    effective, group = own.w.sum() ** 2 / (own.w**2).sum(), row(found, "b")
    assert group.n == len(own)
    assert group.effective_n == (pytest.approx(effective) if weight else None)
    assert ends(group.selection_rate) == pytest.approx(
        proportion_confint(rate * effective, effective, method="wilson")
    )
    assert group.impact_ratio.value == pytest.approx(rate / reference_rate)
    assert group.shortfall == pytest.approx(max(reference_rate - rate, 0) * len(own))
    assert group.false_positive_rate.value == pytest.approx(false_positives)
    assert group.false_negative_rate.value == pytest.approx(false_negatives)
    assert group.auc.value == pytest.approx(metrics.roc_auc_score(own.y, own.score, sample_weight=own.w))
    assert group.mean_residual.value == pytest.approx(np.average(own.y - own.score, weights=own.w))
    assert group.calibration.y == pytest.approx(group.calibration.x, abs=0.1)
    assert not flags(found)


@pytest.mark.parametrize("favorable", ["high", "low"])
def test_the_ratio_at_each_threshold_is_what_that_threshold_would_give(favorable):
    table = calibrated(600).round(1)
    found = of_scores(
        table, {"group": {"reference": "a"}}, outcome={"favorable": favorable, "threshold": 0.5}
    )
    curve = row(found, "b").ratio_by_threshold
    assert 0.5 in curve.x
    for cut, ratio in zip(curve.x, curve.y, strict=True):
        rates = ((table.score >= cut) == (favorable == "high")).groupby(table.group).mean()
        assert ratio == (pytest.approx(rates.b / rates.a) if rates.a else None)


@pytest.mark.parametrize("weight", [1234.5, 1e-300, 1e45])
def test_the_scale_of_weights_does_not_matter(weight):
    table = counted(a=(70, 100), b=(50, 100))
    plain, scaled = of_scores(table), of_scores(table.assign(w=weight), data={"weight": "w"})
    assert row(scaled, "b").p_value == pytest.approx(row(plain, "b").p_value)
    assert ends(row(scaled, "b").impact_ratio) == pytest.approx(ends(row(plain, "b").impact_ratio))


def test_rows_of_next_to_no_weight_are_left_out_and_counted():
    table = counted(a=(70, 100), b=(50, 100), c=(5, 40)).assign(w=[1] * 200 + [1e-300] * 40)
    spec = {"model": {"score_column": "score"}, "data": {"weight": "w"}, "sensitive_attributes": ["group"]}
    result = run_audit(spec | {"outcome": {"favorable": "high", "threshold": 1}}, data=table)
    assert [(entry.rows, "next to nothing" in entry.reason) for entry in result.data.left_out] == [(40, True)]


def test_a_few_heavy_rows_make_a_group_small():
    table = counted(a=(150, 200), b=(20, 200)).assign(w=[1] * 395 + [500] * 5)
    small = finding(of_scores(table, data={"weight": "w"}), "outcome_disparity/group/-/b")
    assert small.status == "inconclusive"
    assert "worth fewer than 30" in small.summary


@pytest.mark.parametrize(
    ("favorable", "question"), [("high", "false_negative_rate"), ("low", "false_positive_rate")]
)
def test_the_error_judged_is_the_one_against_the_person(favorable, question):
    table = calibrated()
    wronged = (table.group == "b") & (table.index % 3 == 0)
    table.loc[wronged, "y"] = int(favorable == "high")
    outcome = {"favorable": favorable, "threshold": 0.5}
    found = of_scores(table, {"group": {"reference": "a"}}, outcome=outcome, **CLASSIFIER)
    assert flags(found) == [f"error_disparity/group/-/b/{name}" for name in ("auc", "calibration", question)]
    rates = [getattr(row(found, name), question).value for name in "ba"]
    assert finding(found, flags(found)[-1]).estimate.value == pytest.approx(rates[0] - rates[1])


def test_a_reference_picked_for_its_rate_cannot_hide_its_own_errors():
    table = calibrated()
    noisy = table.group == "b"
    table.loc[noisy, "y"] = np.random.default_rng(1).integers(2, size=noisy.sum())
    table.loc[noisy, "score"] **= 0.9
    found = of_scores(table, **CLASSIFIER)
    assert found.attributes[0].reference == "b"
    assert finding(found, "error_disparity/group/-/b/auc").reference == "a"
    assert "error_disparity/group/-/b/false_negative_rate" in flags(found)
    assert finding(found, "error_disparity/group/-/b/calibration").status == "not_applicable"


def test_a_regression_is_judged_on_its_lean_and_its_error():
    table = calibrated().assign(score=lambda rows: 100 * rows.score)
    noise = np.random.default_rng(1).normal(0, 30, len(table))
    table["y"] = table.score + noise + 12 * (table.group == "b")
    keys = {"data": {"target": "y"}, "outcome": {"favorable": "high"}}
    found = of_scores(table, {"group": {"reference": "a"}}, {"task": "regression"}, **keys)
    assert flags(found) == ["error_disparity/group/-/b/mean_residual"]
    flag = finding(found, flags(found)[0])
    assert flag.estimate.low < 12 < flag.estimate.high
    assert flag.threshold == pytest.approx(0.2 * table.score.std(ddof=0))
    assert finding(found, "error_disparity/group/-/b/mean_absolute_error").status == "clear"


def test_without_a_threshold_rates_are_of_scores_above_the_median():
    table = calibrated(500).round(1)
    found = of_scores(table, outcome={"favorable": "high"}, **CLASSIFIER)
    above = (table.score > table.score.median()).groupby(table.group).mean()
    assert row(found, "a").selection_rate.value == pytest.approx(above.a)
    assert row(found, "a").false_negative_rate.value is None
    assert finding(found, "error_disparity/group/-/-/false_negative_rate").status == "not_applicable"


def test_a_group_with_one_kind_of_outcome_is_not_clear():
    table = calibrated()
    table.loc[table.group == "b", "y"] = 0
    found = of_scores(table, {"group": {"reference": "a"}}, **CLASSIFIER)
    for question in ("auc", "false_negative_rate"):
        assert finding(found, f"error_disparity/group/-/b/{question}").status == "inconclusive"


def test_a_small_group_without_any_rare_event_is_not_miscalibrated():
    table = counted(a=(0, 2000), b=(0, 32)).assign(score=np.linspace(0.07, 0.09, 2032))
    table["y"] = ((table.index % 25 < 2) & (table.group == "a")).astype(int)
    outcome = {"favorable": "low", "threshold": 0.5}
    found = of_scores(table, {"group": {"reference": "a"}}, outcome=outcome, **CLASSIFIER)
    assert stats.binom.pmf(0, 32, 0.09) > 0.04
    assert finding(found, "error_disparity/group/-/b/calibration").status == "inconclusive"


def test_intervals_of_probabilities_stay_possible_for_two_rows():
    table = calibrated(200)
    table.loc[:1, ["group", "score", "y"]] = [["pair", 0.1, 1], ["pair", 0.9, 0]]
    pair = row(of_scores(table, **CLASSIFIER), "pair")
    assert (ends(pair.mean_output), ends(pair.mean_residual)) == ((0, 1), (-1, 1))


def test_checks_that_cannot_run_or_are_off_say_why():
    found = of_scores(counted(a=(50, 100), b=(50, 100)), checks={"proxy": False})
    runs = {run.check: run for run in found.checks}
    assert [runs[name].state for name in ("outcome_disparity", "proxy")] == ["ran", "off"]
    assert "true outcomes" in runs["error_disparity"].reason
    for name in ("adverse_trend", "subgroup_divergence", "erratic_response", "direct_effect"):
        assert "not the model itself" in finding(found, f"{name}/group/-/-").summary
    assert "Proxies: not checked. The spec switches this check off." in found.not_tested
