"""Slips in the keys for slices and controls give the right result, or a message that names the cause."""

import pytest

from reportgen import ReportgenError
from tests.groups.applications import applications, audited

ROWS = applications(300).assign(number=lambda rows: [f"{row:05}" for row in rows.index])
BY_QUARTER = {"period": {"column": "day", "every": "quarter"}}
OF_RATES = {"controls": ["credit"], "checks": {"controlled_disparity": {"threshold": 2}}}


@pytest.mark.parametrize(
    ("data", "sections", "message"),
    [
        ({"id": "number"}, {"controls": ["Number"]}, "is also `data.id`"),
        ({"id": "product", "segment": "product"}, {}, "is also `data.id`"),
        ({"id": "group"}, {}, "is also `data.id`"),
        ({"id": "weight", "weight": "weight"}, {}, "is also `data.id`"),
        ({"where": {"credit": {"min": "30,000"}}}, {}, "'30,000' cannot be an end"),
        ({"where": {"credit": ">= 3"}}, {}, "Write a range like"),
        ({"where": {"product": {"min": "2025-01-01"}}}, {}, "Write dates like"),
        ({}, {"outcome": {"favorable": "low", "threshold": {"card": 0.1}}}, "the key is `thresholds`"),
        ({"target": "bad"}, {"refit": {"data": "training.csv"}}, "recorded scores only"),
        ({}, OF_RATES, "Write 2 points as 0.02"),
    ],
)
def test_the_message_names_the_cause(data, sections, message):
    with pytest.raises(ReportgenError, match=message):
        audited(ROWS, data, **sections)


def test_a_gap_in_pay_may_have_a_threshold_past_one():
    model = {"score_column": "need", "task": "regression"}
    result = audited(ROWS, model=model, outcome={"favorable": "high"}, **OF_RATES)
    tested = [one for one in result.findings if one.check == "controlled_disparity" and one.group == "B"]
    assert [one.threshold for one in tested] == [2]


@pytest.mark.parametrize("form", ["%b %Y", "%B %Y", "%b-%Y", "%b%Y"])
def test_months_in_words_are_gathered_into_quarters(form):
    result = audited(ROWS.assign(day=ROWS.day.dt.strftime(form)), BY_QUARTER)
    expected = ROWS.day.dt.quarter.value_counts().sort_index()
    found = {one.period: sum(group.n for group in one.groups) for one in result.periods}
    assert found == {f"2025-Q{quarter}": rows for quarter, rows in expected.items()}


@pytest.mark.parametrize(("day", "message"), [(202512, "remove `every`"), (46384, "day numbers")])
def test_numbers_for_a_period_get_advice_that_works(day, message):
    with pytest.raises(ReportgenError, match=message):
        audited(ROWS.assign(day=day), BY_QUARTER)
