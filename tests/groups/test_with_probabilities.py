"""Controls, segments and overrides, for groups that are known only as probabilities."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

from tests.audits import numbers_in
from tests.groups.applications import EVERYTHING, applications, audited, finding, gap_of
from tests.intake.partitioned.folders import make_small_folders_large

ROWS = applications()
PROBABLE = {"group": {"probabilities": {"A": "p_a", "B": "p_b"}, "reference": "A"}}


def with_chances(rows, of_b):
    return rows.drop(columns="group").assign(p_a=1 - of_b, p_b=of_b)


def test_probabilities_of_0_and_1_give_the_figures_of_known_groups():
    known = audited(ROWS, EVERYTHING, controls="credit")
    rows = with_chances(ROWS, (ROWS.group == "B") * 1.0)
    probable = audited(rows, EVERYTHING, controls="credit", sensitive_attributes=PROBABLE)
    tables = {"controlled": True, "within_segments": True, "other_outcomes": True}
    tables["recorded_decisions"] = {"overrides"}
    expected, found = (numbers_in(result.model_dump(include=tables)) for result in (known, probable))
    values = [place for place in found if place.endswith("/value")]
    assert sum("_weighted" in place for place in values) > 12
    for place in values:
        assert found[place] == pytest.approx(expected[place.replace("_weighted", "")], abs=1e-6), place


def test_regression_recovers_a_gap_in_the_output_and_weighting_shrinks_it():
    rng = np.random.default_rng(0)
    of_b = rng.beta(0.5, 0.5, len(ROWS))
    rows = with_chances(ROWS, of_b).assign(score=ROWS.credit - (rng.random(len(ROWS)) < of_b))
    result = audited(
        rows,
        model={"score_column": "score", "task": "regression"},
        outcome={"favorable": "high"},
        sensitive_attributes=PROBABLE,
        controls="credit",
    )
    gap = gap_of(result, "output")
    assert gap.adjusted.value == pytest.approx(smf.ols("score ~ p_b + credit", rows).fit().params["p_b"])
    assert gap.adjusted.low < -1 < gap.adjusted.high
    shrinkage = of_b.var() / (of_b.mean() * (1 - of_b.mean()))
    assert gap.adjusted_weighted.value == pytest.approx(gap.adjusted.value * shrinkage, rel=0.01)
    flag = finding(result, "controlled_disparity/group/-/B/output")
    assert flag.status == "flagged" and flag.other_estimate.value == -gap.adjusted_weighted.value


def test_a_folder_under_min_cell_gives_the_tables_of_one_file(tmp_path, monkeypatch):
    rows = with_chances(ROWS, np.where(ROWS.group == "B", 0.9, 0.07))
    sections = {"sensitive_attributes": PROBABLE, "effects": {"sample_rows": 100}, "controls": "credit"}
    of_file = audited(rows, EVERYTHING, **sections)
    make_small_folders_large(monkeypatch)
    rows.to_parquet(tmp_path / "rows.parquet", row_group_size=600)
    of_folder = audited(tmp_path, EVERYTHING, **sections, report={"min_cell": 2})
    expected, found = (
        [
            result.within_segments[0].impact_ratio_weighted.value,
            result.segments[1].groups[1].impact_ratio.value,
            result.periods[2].groups[1].impact_ratio.value,
            result.recorded_decisions.groups[1].impact_ratio.value,
            result.recorded_decisions.overrides[2].against_rate.value,
        ]
        for result in (of_file, of_folder)
    )
    assert None not in found and found == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_probabilities_that_never_vary_give_no_adjusted_gap():
    result = audited(with_chances(ROWS, 0.3), EVERYTHING, controls="credit", sensitive_attributes=PROBABLE)
    assert all("cannot tell the groups apart" in gap.adjusted.reason for gap in result.controlled)
    assert {one.status for one in result.findings} == {"inconclusive", "not_applicable"}
