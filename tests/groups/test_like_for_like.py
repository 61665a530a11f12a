"""`controls` and `data.other_outcomes`."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tests.groups.applications import applications, audited, finding, gap_of

ROWS = applications()
OF_DECISION = "controlled_disparity/group/-/B/decision"
QUANTITY = {"score_column": "score", "task": "regression"}


def test_the_wage_gap_of_1985(shared_data):
    wages = pd.read_csv(shared_data / "cps1985_wages.csv")
    result = audited(
        wages.assign(score=np.log(wages.hourly_wage)),
        model=QUANTITY,
        outcome={"favorable": "high"},
        sensitive_attributes={"sex": {"reference": "Male"}},
        controls=["education_years", "experience_years", "occupation", "sector", "union"],
    )
    gap = gap_of(result, "output", "Female")
    assert (gap.raw.value, gap.adjusted.value) == pytest.approx((-0.231, -0.209), abs=5e-4)
    assert (gap.adjusted.high - gap.adjusted.low) / 2 / 1.97 == pytest.approx(0.043, abs=5e-4)
    assert finding(result, "controlled_disparity/sex/-/Female/output").status == "flagged"


def test_the_marginal_effect_and_the_odds_ratio_are_those_of_a_plain_logit():
    result = audited(ROWS, controls=["credit", "product"])
    rows = ROWS.assign(favored=(ROWS.score < 0.25) * 1)
    fit = smf.logit("favored ~ group + credit + product", rows).fit(disp=0, cov_type="HC0")
    margins, gap = fit.get_margeff(dummy=True), gap_of(result, "decision")
    assert gap.raw.value == pytest.approx(rows.groupby("group").favored.mean().diff()["B"])
    assert gap.adjusted.value == pytest.approx(margins.margeff[0], abs=1e-6)
    assert [gap.adjusted.low, gap.adjusted.high] == pytest.approx(margins.conf_int()[0], abs=2e-4)
    assert gap.odds_ratio.value == pytest.approx(np.exp(-fit.params["group[T.B]"]), rel=1e-5)
    assert finding(result, OF_DECISION).status == "flagged"


def test_weights_count_as_repeated_rows_but_do_not_narrow_the_interval():
    weighted = audited(ROWS, {"weight": "weight"}, controls="credit")
    repeated = audited(ROWS.loc[ROWS.index.repeat(ROWS.weight)], controls="credit")
    for of in ("decision", "output"):
        own, other = (gap_of(result, of).adjusted for result in (weighted, repeated))
        assert own.value == pytest.approx(other.value, abs=1e-6) and own.high > other.high


def test_a_gap_that_the_controls_explain_is_clear():
    rows = ROWS.assign(score=100 + 10 * ROWS.credit)
    result = audited(rows, model=QUANTITY, outcome={"favorable": "high"}, controls="credit")
    assert gap_of(result, "output").raw.high < -3
    assert finding(result, "controlled_disparity/group/-/B/output").status == "clear"


def test_rows_without_a_control_are_counted():
    rows = ROWS.assign(credit=ROWS.credit.mask(ROWS.index < 100))
    result, complete = audited(rows, controls="credit"), audited(rows[100:], controls="credit")
    gap = gap_of(result, "decision")
    assert gap.rows_left_out == (ROWS.group[:100] == "B").sum() and "100 rows" in result.regression_notes[0]
    assert gap.adjusted.value == pytest.approx(gap_of(complete, "decision").adjusted.value)


@pytest.mark.parametrize(
    ("control", "cause"),
    [
        (ROWS.score * 3, "settle the decision"),
        (ROWS.group.map({"A": "north", "B": "south"}), "tell the two groups apart"),
        (ROWS.credit + 9 * (ROWS.group == "B"), "barely overlap"),
        ("case " + (ROWS.index % 400).astype(str), "levels"),
    ],
)
def test_a_fit_that_cannot_answer_is_inconclusive(control, cause):
    found = finding(audited(ROWS.assign(control=control), controls="control"), OF_DECISION)
    assert found.status == "inconclusive" and found.in_doubt and cause in found.summary


@pytest.mark.parametrize(("extra_need", "status"), [(0, "clear"), (0.6, "flagged"), (-0.6, "clear")])
def test_a_group_that_must_be_sicker_for_the_same_score_is_flagged(extra_need, status):
    rows = ROWS.assign(need=ROWS.need + extra_need * (ROWS.group == "B"))
    result = audited(rows, {"other_outcomes": "need"}, outcome={"favorable": "high", "threshold": 0.25})
    (gap,) = result.other_outcomes
    assert gap.at_equal_output.low < extra_need < gap.at_equal_output.high < gap.raw.value
    assert finding(result, "other_outcome_disparity/group/-/B/need").status == status
