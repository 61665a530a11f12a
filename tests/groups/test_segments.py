"""`data.segment` and `data.decision`."""

import numpy as np
import pandas as pd
import pytest

from tests.groups.applications import applications, audited, finding

ROWS = applications()
DECISION = {"decision": {"column": "action", "favorable": "approved"}}
# Admitted and rejected in 1973, by department (Bickel, Hammel and O'Connell 1975).
BERKELEY = {
    "men": [(512, 313), (353, 207), (120, 205), (138, 279), (53, 138), (22, 351)],
    "women": [(89, 19), (17, 8), (202, 391), (131, 244), (94, 299), (24, 317)],
}


def audit_of_counts(counts, **sections):
    """The first group is the reference."""
    rows = [
        (group, "ABCDEF"[place], score)
        for group, segments in counts.items()
        for place, (favored, others) in enumerate(segments)
        for score in [1] * favored + [0] * others
    ]
    return audited(
        pd.DataFrame(rows, columns=["group", "department", "score"]),
        {"segment": "department"},
        outcome={"favorable": "high", "threshold": 1},
        sensitive_attributes={"group": {"reference": next(iter(counts))}},
        **sections,
    )


def test_berkeley():
    result = audit_of_counts(BERKELEY)
    (women,) = result.within_segments
    assert (women.pooled_ratio.value, women.impact_ratio.value) == pytest.approx((0.682, 1.058), abs=5e-4)
    # As R's mantelhaen.test gives for UCBAdmissions.
    odds = women.odds_ratio
    assert (odds.value, odds.low, odds.high) == pytest.approx((0.9047, 0.7719, 1.0603), abs=1e-4)
    assert women.pooling == "invents" and women.p_segments_differ < 0.01
    assert "not there within segments" in finding(result, "outcome_disparity/group/-/women").summary
    assert finding(result, "outcome_disparity/group/-/women/within_segments").status == "clear"
    assert [row.favored for row in result.segments[0].groups] == [512, 89]
    assert {one.attribute for one in result.findings} == {"group"}


def test_a_gap_that_pooling_hides_fails_the_gate():
    counts = {"A": [(180, 20), (240, 560)], "B": [(500, 300), (30, 170)]}
    result = audit_of_counts(counts, gate={"fail_on": ["flagged"]})
    assert result.within_segments[0].pooling == "hides"
    assert finding(result, "outcome_disparity/group/-/B").status == "clear"
    ends = [id.rpartition("/")[2] for id in result.gate.failing]
    assert sorted(ends) == ["segment=A", "segment=B", "within_segments"]


def test_each_segment_is_the_audit_of_its_rows_at_its_own_cutoff():
    cutoffs, data = {"auto": 0.15, "card": 0.4}, {"weight": "weight", "target": "bad"}
    result = audited(ROWS, data | {"segment": "product"}, outcome={"favorable": "low", "thresholds": cutoffs})
    for table in result.segments:
        outcome = {"favorable": "low", "threshold": cutoffs[table.segment]}
        alone = audited(ROWS[ROWS["product"] == table.segment], data, outcome=outcome)
        assert [row.impact_ratio for row in table.groups] == [row.impact_ratio for row in alone.groups]
        assert table.performance == alone.provenance.performance


def test_a_small_count_in_one_segment_is_hidden_with_all_that_would_give_it_away():
    counts = {"A": [(200, 100), (150, 150), (99, 80)], "B": [(4, 50), (60, 70), (300, 200)]}
    result = audit_of_counts(counts, report={"min_cell": 10})
    favored = np.array([[row.favored is None for row in table.groups] for table in result.segments])
    assert favored[0, 1] and favored[:, 1].sum() > 1
    assert favored[0, 0] or result.segments[0].selection_rate.value is None
    assert result.within_segments[0].impact_ratio.value is None
    assert [row.favored for row in result.groups] == [449, 364] and result.segments[2].groups[
        1
    ].favored == 300
    flag = finding(result, "outcome_disparity/group/-/B/segment=A")
    assert (flag.status, flag.estimate.value) == ("flagged", None)


def test_recorded_decisions_and_overrides_are_those_of_a_cross_table():
    rows = ROWS.assign(action=ROWS.action.mask(ROWS.index < 50))
    result = audited(rows, DECISION)
    recorded, table = result.recorded_decisions, pd.crosstab([rows.group, rows.score < 0.25], rows.action)
    assert recorded.unknown == 50
    for row, overrides in zip(recorded.groups, recorded.overrides[1:], strict=True):
        own = table.loc[row.group]
        assert (row.n, row.favored) == (own.sum().sum(), own.approved.sum())
        assert (overrides.against, overrides.in_favor) == (own.denied[True], own.approved[False])
    assert [(gap.group, gap.direction) for gap in recorded.override_gaps] == [("B", "against")]


def test_a_gap_made_by_overrides_alone_is_flagged_only_in_the_recorded_decisions():
    denied = (ROWS.group == "B") & (ROWS.index % 2 == 0)
    rows = ROWS.assign(score=ROWS.index % 5 / 10, action=np.where(denied, "denied", "approved"))
    flags = [one.id for one in audited(rows, DECISION).findings if one.status == "flagged"]
    assert flags == ["outcome_disparity/group/-/B/recorded_decision"]


def test_a_few_overrides_are_hidden_and_the_recorded_rates_are_not():
    action = np.where((ROWS.score < 0.25) ^ (ROWS.index < 6), "approved", "denied")
    recorded = audited(ROWS.assign(action=action), DECISION, report={"min_cell": 10}).recorded_decisions
    assert {(one.against, one.in_favor) for one in recorded.overrides} == {(None, None)}
    assert all(row.impact_ratio.value for row in recorded.groups)
