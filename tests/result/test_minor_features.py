"""What a wide table's result stores. The limits are lowered, so that a few features make a table wide."""

import json

import numpy as np
import pandas as pd
import pytest

from reportgen import run_audit
from reportgen.result import minor_features
from reportgen.result.audit import AuditResult
from reportgen.review.verify import compare_with_rerun
from reportgen.spec.loading import as_spec

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(size=(300, 6))).add_prefix("x")
WEIGHTS = 0.5 ** np.arange(6)
SPEC = {
    "model": {"inputs": list(TABLE), "output": "probability"},
    "data": {},
    "outcome": {"favorable": "high", "threshold": 0.5},
    "sensitive_attributes": ["sex"],
    "effects": {"interaction_features": 0},
    "report": {"feature_notes": {"x5": "Under review."}},
}
MINOR = {"x2", "x3", "x4"}


def audit(noise=0.0, **report):
    def score(frame):
        return (1 - noise) / (1 + np.exp(-frame.to_numpy(float) @ WEIGHTS))

    spec = SPEC | {"report": SPEC["report"] | report}
    return run_audit(spec, score, TABLE.assign(sex=["F", "M"] * 150))


@pytest.fixture(scope="module")
def whole():
    return audit()


@pytest.fixture
def wide(whole, monkeypatch):
    for name, limit in {"_ALL_STORED_WHOLE": 5, "_ALL_GET_PAGES": 3, "_INFLUENTIAL": 2}.items():
        monkeypatch.setattr(minor_features, name, limit)
    return audit()


def differences(stored, fresh):
    return {one.name: one for one in compare_with_rerun(stored, fresh, as_spec(SPEC))}["numbers"]


def test_only_what_no_figure_draws_is_left_out(whole, wide):
    for full, thin in zip(whole.effects, wide.effects, strict=True):
        if full.feature not in MINOR:
            assert thin == full
            continue
        changed = {name for name, value in full if getattr(thin, name) != value}
        assert changed == {"ice", "derivative", "by_group"} and thin.derivative.mean == full.derivative.mean
        np.testing.assert_allclose(thin.ice.lines, full.ice.lines[:10], rtol=1e-7)
        assert [(one.pdp.y, one.ale.y) for one in thin.by_group] == [
            (one.pdp.y, one.ale.y) for one in full.by_group
        ]
    assert "keeps 10 ICE lines" in wide.overview.sampling and wide.findings == whole.findings
    assert audit(detail="full").effects == whole.effects


def test_rounding_that_goes_the_other_way_still_verifies(wide):
    nudged = audit(noise=1e-9)
    assert nudged.effects[2].ice.lines != wide.effects[2].ice.lines
    assert not differences(wide, nudged).differences


def test_a_whole_result_of_the_first_release_verifies_and_an_edit_to_it_does_not(whole, wide):
    stored = json.loads(whole.to_json())
    stored["provenance"]["reportgen_version"] = "0.1.0"
    numbers = differences(AuditResult.model_validate(stored), wide)
    assert not numbers.differences and "3 minor features" in numbers.not_compared[-1]
    stored["effects"][2]["ice"]["lines"][0][0] += 0.01
    assert differences(AuditResult.model_validate(stored), wide).differences


def test_lists_of_numbers_take_one_line_and_text_is_untouched(whole):
    result = whole.model_copy(update={"title": "a,\n 1\n ]", "not_tested": ["1", "null"]})
    text = result.to_json()
    assert json.loads(text) == result.model_dump(mode="json")
    assert not any(line.strip()[0] in "-0123456789n" for line in text.splitlines())
