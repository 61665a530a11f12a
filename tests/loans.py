"""A tiny simulated lender on disk. Its model marks women down."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.audits import write_spec

MODEL = """
from scipy.special import expit

def predict(rows):
    return expit(rows.income / 10 - 4.5 - 1.2 * (rows.sex == "F"))

def broken(evidence, options):
    raise RuntimeError("no such table")
"""
GAP, DIRECT = "outcome_disparity/sex/-/F", "direct_effect/sex/sex/F"


def scores(rows):
    return expit(rows.income / 10 - 4.5 - 1.2 * (rows.sex == "F"))


def applicants(rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"income": rng.normal(50, 12, rows).round(3), "sex": rng.choice(["F", "M"], rows)})
    return table.assign(repaid=(rng.random(rows) < scores(table)).astype(int))


def lender(folder, **sections):
    """Writes the spec, and the data and model unless they are there. Returns the spec's path."""
    if not (folder / "loans.csv").exists():
        applicants().to_csv(folder / "loans.csv", index=False)
        (folder / "scoring.py").write_text(MODEL)
    spec = {
        "model": {"callable": "scoring.py:predict", "inputs": ["income", "sex"], "positive_class": 1},
        "data": {"path": "loans.csv", "target": "repaid"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {"reference": "M"}},
        "effects": {"interaction_features": 0},
        "execution": {"jobs": 1},
    }
    return write_spec(folder / "audit.yaml", spec | sections)
