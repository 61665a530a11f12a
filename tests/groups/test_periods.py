"""`data.period`, the PSI, KS and Gini, and points scorecards."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from reportgen import run_audit
from reportgen.review.compare import compare_results
from tests.groups.applications import applications, audited, finding, risk, spec_of
from tests.render.reading import section_of

BY_QUARTER = {"period": {"column": "day", "every": "quarter"}}
ROWS = applications(6000)
LATE = ROWS.day.dt.quarter == 4


def with_model(rows, data=()):
    spec = spec_of(data, model={"inputs": ["credit", "area"]}, features=[], effects={"sample_rows": 100})
    return run_audit(spec | {"sensitive_attributes": {}}, model=risk, data=rows, jobs=1)


def plain_psi(before, after):
    edges = [-np.inf, *np.quantile(before, np.arange(1, 10) / 10, method="inverted_cdf"), np.inf]
    old, new = (pd.cut(one, edges).value_counts(normalize=True, sort=False) for one in (before, after))
    return ((new - old) * np.log(new / old)).sum()


def metrics(result):
    return {one.name: one.estimate.value for one in result.provenance.performance}


def test_periods_and_compare_give_the_usual_psi():
    rows = ROWS.assign(area=ROWS.area + 0.8 * LATE)
    first, last = rows[rows.day.dt.quarter == 1], rows[LATE]
    periods = with_model(rows, BY_QUARTER).periods
    assert [one.period for one in periods] == [f"2025-Q{quarter}" for quarter in (1, 2, 3, 4)]
    expected = [
        plain_psi(risk(first), risk(last)),
        *(plain_psi(first[n], last[n]) for n in ("credit", "area")),
    ]
    assert periods[0].psi == 0 and expected[2] > 0.25
    assert [periods[3].psi, *(one.psi for one in periods[3].inputs)] == pytest.approx(expected)
    compared = compare_results(with_model(first), with_model(last))
    stored = [compared.output_stability, *reversed(compared.input_stability)]
    # It interpolates between stored percentiles, which can misplace a few of these 1,500 rows.
    assert [one.psi for one in stored] == pytest.approx(expected, rel=0.02, abs=0.005)
    assert any("area" in point.text for point in compared.points if point.topic == "Stability")


def test_a_gap_in_the_latest_period_alone_is_flagged():
    score = (ROWS.index % 100) / 300 + 0.1 * (LATE & (ROWS.group == "B"))
    result = audited(ROWS.assign(score=score), BY_QUARTER)
    assert finding(result, "outcome_disparity/group/-/B").status == "clear"
    latest = finding(result, "outcome_disparity/group/-/B/latest_period")
    rates = (score[LATE] < 0.25).groupby(ROWS.group).mean()
    assert (latest.status, latest.period) == ("flagged", "2025-Q4")
    assert result.periods[3].groups[1].impact_ratio.value == pytest.approx(rates["B"] / rates["A"])


def test_a_latest_period_with_a_reference_of_its_own_says_that_the_table_has_another():
    behind = ROWS.group == np.where(LATE, "A", "B")
    rows = ROWS.assign(score=(ROWS.index % 100) / 300 + 0.1 * behind)
    result = audited(rows, BY_QUARTER, sensitive_attributes={"group": {}})
    latest = finding(result, "outcome_disparity/group/-/A/latest_period")
    assert (latest.status, latest.reference) == ("flagged", "B")
    assert [row.group for row in result.periods[3].groups if row.is_reference] == ["A"]
    assert "The table by period divides by the A group" in latest.statement
    assert "by period" not in finding(result, "outcome_disparity/group/-/B").summary


def test_ks_and_gini_with_ties():
    rows = ROWS.assign(score=ROWS.score.round(1))
    found = metrics(audited(rows, {"target": "bad"}))
    assert found["gini"] == pytest.approx(2 * roc_auc_score(rows.bad, rows.score) - 1)
    assert found["ks"] == pytest.approx(ks_2samp(*(one for _, one in rows.score.groupby(rows.bad))).statistic)


@pytest.mark.parametrize("labels", [{1: 1, 0: 0}, {1: "bad", 0: "good"}])
def test_a_points_scorecard_may_name_the_bad_outcome(labels):
    rows = ROWS.assign(score=(700 - 400 * ROWS.score).round(), bad=ROWS.bad.map(labels))
    named_bad, named_good = (
        audited(
            rows,
            {"target": "bad"},
            model={"score_column": "score", "positive_class": label},
            outcome={"favorable": "high", "threshold": 600},
        )
        for label in labels.values()
    )
    assert metrics(named_bad)["auc"] == pytest.approx(roc_auc_score(ROWS.bad, -rows.score))
    assert (named_bad.groups, named_bad.findings) == (named_good.groups, named_good.findings)
    (caveat,) = named_bad.model.caveats
    assert "unfavorable true outcome" in caveat and not named_good.model.caveats


def test_a_large_index_from_few_rows_is_not_called_steady():
    result = audited(pd.concat([ROWS[~LATE][:900], ROWS[LATE][:25]]), BY_QUARTER)
    assert 0.1 < result.periods[-1].psi < result.periods[-1].psi_by_chance
    assert "the rows are too few to tell" in section_of(result, "periods").stability()
