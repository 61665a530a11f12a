"""Whatever the rows, every check reaches a finding that can be read and stored."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.checks.audits import of_model

LEVELS = {"a": 0.0, "b": 1.0, "c": -2.0, "d": 0.5}
INPUTS = ["age", "race", "flag", "amount", "plan", "since"]


def awkward_audit(seed):
    """Few rows, lopsided groups, gaps, ties, outliers and wild weights, in a mix drawn from the seed."""
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([3, 12, 70, 400]))

    def levels():
        return rng.choice(list(LEVELS), rows, p=rng.dirichlet(np.full(4, 0.6)))

    def with_gaps(values):
        return pd.Series(values).mask((rng.random(rows) < rng.choice([0, 0.1, 0.7])) & (np.arange(rows) > 1))

    table = pd.DataFrame(
        {
            "age": with_gaps(rng.integers(18, rng.choice([21, 50, 90]), rows)),
            "race": with_gaps(levels()),
            "flag": rng.random(rows) < rng.choice([0, 0.05, 0.5]),
            "amount": with_gaps(rng.lognormal(0, 3, rows) * (rng.random(rows) < rng.choice([0.1, 1]))),
            "plan": with_gaps(levels()),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), unit="D"),
            "y": with_gaps(rng.integers(2, size=rows) | (np.arange(rows) == 0)),
            "w": rng.lognormal(0, rng.choice([0, 0.5, 3]), rows),
        }
    )
    table["amount"] *= np.where(table.race == "b", 50, 1)
    link = [expit, lambda merit: (merit > 0) * 1.0, lambda merit: expit(merit - 12)][rng.integers(3)]

    def model(frame):
        race, plan = (frame[name].astype(object).map(LEVELS).fillna(0) for name in ("race", "plan"))
        amount = np.log1p(frame.amount.fillna(0))
        wave = np.sin(3 * amount) * race + (frame.since.dt.year - 2021) * frame.flag
        return link(race * plan + wave + amount / 2 - 2.0 * (frame.age.fillna(0) >= 40)).astype(float)

    outcome = {"favorable": str(rng.choice(["high", "low"])), "threshold": [0.5, None][rng.integers(2)]}
    return of_model(
        model,
        table,
        INPUTS,
        {"race": {}, "flag": {}, "age": {"protected": "both", "protected_from": 62}},
        model_keys=[{"task": "regression"}, {"positive_class": 1}][rng.integers(2)],
        data={"target": "y", "weight": "w"},
        outcome=outcome,
        features={
            name: {"expect_output": "decreasing"} if name in ("amount", "since") else {} for name in INPUTS
        },
        intersections=[["race", "flag"]],
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(8))
def test_no_check_fails_or_prints_an_undefined_number(seed):
    found = awkward_audit(seed)
    assert len({one.id for one in found.findings}) == len(found.findings)
    for one in found.findings:
        assert not re.search(r"\b(nan|inf|None)\b", " ".join([one.summary, *one.details]))
        if one.status in ("flagged", "clear"):
            assert one.estimate.low <= one.estimate.value + 1e-9
            assert one.estimate.value <= one.estimate.high + 1e-9
        if one.status == "flagged":
            assert one.multiple >= 1 > 20 * one.p_value
            assert one.next_step
            assert one.threshold_source
