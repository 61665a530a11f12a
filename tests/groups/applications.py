"""Simulated applications for two products over a year, and short ways to audit them."""

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen import run_audit

EVERYTHING = {
    "target": "bad",
    "segment": "product",
    "period": {"column": "day", "every": "quarter"},
    "decision": {"column": "action", "favorable": "approved"},
    "other_outcomes": ["need"],
}


def risk(rows):
    return expit(-1.5 - rows.credit + 0.5 * rows.area)


def applications(size=2400, seed=0):
    """Group B has worse credit and lives in areas that the model marks down. Officers decline it more."""
    rng = np.random.default_rng(seed)
    is_b = rng.random(size) < 0.4
    rows = pd.DataFrame(
        {
            "group": np.where(is_b, "B", "A"),
            "credit": rng.normal(-0.5 * is_b),
            "area": rng.normal(1.0 * is_b),
            "product": rng.choice(["auto", "card"], size),
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 365, size), "D"),
            "weight": rng.integers(1, 4, size),
        }
    )
    rows["score"] = score = risk(rows)
    overridden = rng.random(size) < 0.08 + 0.2 * (is_b & (score < 0.25))
    return rows.assign(
        bad=(rng.random(size) < score).astype(int),
        need=rng.normal(5 * score),
        action=np.where((score < 0.25) ^ overridden, "approved", "denied"),
    )


def spec_of(data=(), **sections):
    """For the recorded scores."""
    model = {"score_column": "score"} | ({"positive_class": 1} if "target" in data else {})
    return {
        "model": model,
        "data": dict(data),
        "outcome": {"favorable": "low", "threshold": 0.25},
        "sensitive_attributes": {"group": {"reference": "A"}},
        **sections,
    }


def audited(rows, data=(), **sections):
    return run_audit(spec_of(data, **sections), data=rows, jobs=1)


def finding(result, id):
    (found,) = [one for one in result.findings if one.id == id]
    return found


def gap_of(result, of, group="B"):
    (gap,) = [one for one in result.controlled if (one.of, one.group) == (of, group)]
    return gap
