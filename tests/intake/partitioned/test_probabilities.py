"""Probable groups in a folder that is counted in pieces, against the same rows in one file."""

import numpy as np
import pytest

from reportgen import run_audit
from reportgen.errors import InputError
from reportgen.groups.comparisons import Population
from reportgen.groups.tables import group_rows
from reportgen.intake.opening import open_scored_data
from tests.audits import numbers_in
from tests.intake.partitioned.folders import applicants, make_small_folders_large, risk, spec_for, write

GROUPS = {
    "sensitive_attributes": {"race": {"probabilities": {"A": "p_a", "B": "p_b"}}, "sex": {}},
    "intersections": [["sex", "race"]],
}


def people():
    """Only late rows leave a remainder."""
    table = applicants()
    table["p_a"] = np.random.default_rng(1).beta(0.5, 0.2 + table.income / 4)
    table["p_b"] = (1 - table.p_a) * np.where(table.index < 2500, 1, 0.3)
    table.loc[::50, "p_a"] = np.nan
    return table


@pytest.fixture(autouse=True)
def large(monkeypatch):
    make_small_folders_large(monkeypatch)


@pytest.mark.parametrize("outcome", [{"favorable": "low", "threshold": 0.4}, {"favorable": "high"}])
def test_pieces_give_the_tables_and_the_sample_of_one_file(tmp_path, outcome):
    tables, scorings = [], []
    for path in write(people(), tmp_path):
        with open_scored_data(spec_for(**GROUPS, outcome=outcome), risk, path) as scored:
            rows = [row.model_dump() for row in group_rows(Population(scored)) if "race" in row.attribute]
        tables.append({at: value for at, value in numbers_in(rows).items() if isinstance(value, int | float)})
        scorings.append(scored)
    whole, parts = scorings
    assert parts.tally.rows.max() > 1 == whole.tally.rows.max()
    assert parts.groupings[0].groups == ("A", "B", "Other")
    assert tables[1] == pytest.approx(tables[0], rel=1e-7, abs=1e-9)
    np.testing.assert_array_equal(parts.scores, whole.scores)


def test_a_negative_probability_in_a_late_piece_is_refused(tmp_path):
    table = people()
    table.loc[2990, "p_b"] = -1
    with (
        pytest.raises(InputError, match="negative"),
        open_scored_data(spec_for(**GROUPS), risk, write(table, tmp_path)[1]),
    ):
        pass


def test_pieces_give_the_segments_and_the_suppressed_cells_of_one_file(tmp_path):
    keys = {"model": {"score_column": "score"}, "data": {"segment": "region"}, "report": {"min_cell": 10}}
    whole, parts = (run_audit(spec_for(**GROUPS, **keys), data=path) for path in write(people(), tmp_path))

    def ratios(result):
        rows = [*result.groups, *(row for segment in result.segments for row in segment.groups)]
        return [row.impact_ratio.high for row in rows + result.within_segments]

    assert None in ratios(whole)
    assert any(ratios(whole))
    assert ratios(parts) == pytest.approx(ratios(whole))
