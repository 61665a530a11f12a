"""A matter's page says when a question was not measured, and holds like against like."""

import numpy as np
import pytest

from reportgen import run_audit
from tests.checks.audits import counted
from tests.groups.applications import applications, audited
from tests.render.reading import page_of, words

ROWS = applications(1200)
DECISION = {"decision": {"column": "action", "favorable": "approved"}}


@pytest.mark.parametrize(
    ("lacking", "is_compared"), [(ROWS.score >= 0.25, False), (ROWS.index % 3 == 0, True)]
)
def test_outcomes_of_the_approved_alone_are_not_held_against_everyones_decisions(lacking, is_compared):
    page = page_of(audited(ROWS.assign(bad=ROWS.bad.mask(lacking)), {"target": "bad"}))
    assert ("In the recorded outcomes, the ratio" in words(page, "findings")) is is_compared
    assert ("depends on the decision" in words(page, "findings")) is not is_compared
    assert ("The upright mark" in words(page, "summary")) is is_compared


def test_without_a_threshold_no_overrides_are_said_to_be_alike():
    rows = ROWS.assign(score=np.random.default_rng(0).random(len(ROWS)))
    text = words(page_of(audited(rows, DECISION, outcome={"favorable": "low"})), "findings")
    assert "overrides of the model were not counted" in text and "No difference in overrides" not in text


def test_the_tables_reference_is_the_group_that_its_ratios_are_to():
    rows = counted(lucky=(21, 33), large=(800, 1300), behind=(90, 200))
    spec = {"model": {"score_column": "score"}, "outcome": {"favorable": "high", "threshold": 0.5}}
    result = run_audit(spec | {"sensitive_attributes": ["group"]}, data=rows)
    (flag,) = (finding for finding in result.findings if finding.status == "flagged")
    assert (flag.reference, result.attributes[0].reference) == ("large", "lucky")
    text = words(page_of(result), "findings")
    assert "lucky (the reference)" in text and "large (the reference)" not in text
