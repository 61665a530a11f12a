"""An XGBoost audit of another release, which asked the library where this one reads the trees."""

import json

import numpy as np
import pandas as pd
import pytest

from reportgen import run_audit
from reportgen.result.audit import AuditResult
from reportgen.review.verify import compare_with_rerun
from reportgen.sweep.fast.sweep import FastSweep
from reportgen.sweep.plain import Sweep


def test_the_last_digits_may_differ_between_releases_and_no_more(monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000, 3))).add_prefix("x")
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1)
    model.fit(table, table.sum(axis=1) > 0)
    spec = {"model": {"positive_class": 1}, "data": {}, "effects": {"interaction_features": 0}}
    fresh = run_audit(spec, model, table)
    monkeypatch.setattr(FastSweep, "across_many", Sweep.across_many)
    stored = json.loads(run_audit(spec, model, table).to_json())

    def numbers():
        criteria = compare_with_rerun(AuditResult.model_validate(stored), fresh, fresh.spec)
        return next(one for one in criteria if one.name == "numbers")

    assert numbers().differences
    stored["provenance"]["reportgen_version"] = "0.1.0"
    assert not numbers().differences and "single precision" in numbers().notes[-1]
    stored["effects"][0]["pdp"]["y"][15] += 1e-3
    assert len(numbers().differences) == 1
