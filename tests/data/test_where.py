import numpy as np
import pytest

from reportgen.intake.opening import open_scored_data
from tests.data.tables import read, refused, written
from tests.intake.partitioned import folders

LOANS = """Action Taken,amount,applied,product
1,500,2026-01-05,Card
3,"1,000.00",2026-01-31 17:00,card
4,Exempt,2026-02-01,Auto
1.0,,2026-03-01,Auto
3,2500,2026-02-01,Card
"""


def test_each_row_is_counted_under_the_first_condition_that_it_fails(tmp_path):
    where = {"action_taken": [1, 3], "Amount": {"min": 1000}, "applied": {"max": "2026-01-31"}}
    scoring = read(written(tmp_path, LOANS), where=where)
    assert scoring.dataset.table.amount.tolist() == [1000]
    assert (scoring.data.rows_read, scoring.data.rows_used) == (5, 1)
    assert {entry.reason.removesuffix(" (data.where)"): entry.rows for entry in scoring.data.left_out} == {
        "'action_taken' is not '1' or '3'": 1,
        "'Amount' is missing": 1,
        "'Amount' is below 1000": 1,
        "'applied' is after 2026-01-31": 1,
    }


def test_a_value_that_no_row_has_is_noted(tmp_path):
    scoring = read(written(tmp_path, LOANS), where={"product": ["CARD", "Autos"]})
    assert scoring.data.rows_used == 3
    assert "no row has that value. Did you mean 'Auto'?" in scoring.data.notes[0]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"prodct": "Card"}, "Did you mean 'product'?"),
        ({"product": "Boat"}, "No row meets these conditions"),
        ({"amount": {"min": 1}}, "holds 'Exempt'"),
        ({"applied": {"min": "last May"}}, "like 2026-01-31"),
    ],
)
def test_a_condition_that_cannot_work_is_refused(where, message, tmp_path):
    assert message in refused(written(tmp_path, LOANS), where=where)


def test_a_large_folder_whose_first_rows_all_fail(tmp_path, monkeypatch):
    folders.make_small_folders_large(monkeypatch)
    table = folders.applicants().assign(day=np.arange(3000) % 1100)
    _, parts = folders.write(table, tmp_path)
    spec = folders.spec_for(data={"target": "bad", "where": {"Day": {"min": 400}, "sex": ["f", "m"]}})
    kept = table[(table.day >= 400) & table.sex.isin(["F", "M"])]
    with open_scored_data(spec, folders.risk, parts) as scored:
        record = scored.scoring.data
        assert "without being gathered" in " ".join(record.notes)
        assert (record.rows_read, record.rows_used) == (3000, len(kept))
        assert record.left_out[0].rows == (table.day < 400).sum()
        mean = np.average(scored.tally.score, weights=scored.tally.weight)
        assert mean == pytest.approx(kept.score.mean())
