"""A small simulated lender whose past decisions marked down one district, where most of group B lives."""

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.audits import write_spec

INPUTS = ["income", "savings", "district"]
FITTING = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

def fit(X, y, sample_weight):
    steps = make_column_transformer((OneHotEncoder(), ["district"]), remainder=StandardScaler())
    model = make_pipeline(steps, LogisticRegression())
    return model.fit(X, y, logisticregression__sample_weight=sample_weight)

def fit_unweighted(X, y, sample_weight):
    if sample_weight.std() > 0:
        raise RuntimeError("no weights here")
    return fit(X, y, sample_weight)

def broken(X, y):
    pass
"""


def applicants(seed, rows=1200, markdown=1.2):
    rng = np.random.default_rng(seed)
    group = rng.choice(["A", "B"], rows, p=[0.6, 0.4])
    east = rng.random(rows) < np.where(group == "B", 0.85, 0.15)
    income, savings = rng.normal(50, 10, rows).round(2), rng.normal(20, 5, rows).round(2)
    chance = expit((income - 50) / 6 + (savings - 20) / 6 + markdown * (0.5 - east))
    columns = {"income": income, "savings": savings, "district": np.where(east, "east", "west")}
    return pd.DataFrame(columns | {"group": group, "repaid": (rng.random(rows) < chance).astype(int)})


def fitted(rows, inputs=INPUTS, learner=None):
    levels = [name for name in inputs if name in ("district", "group")]
    steps = make_column_transformer((OneHotEncoder(), levels), remainder=StandardScaler())
    return make_pipeline(steps, learner or LogisticRegression()).fit(rows[inputs], rows.repaid)


def lender(folder, training=None, audited=None, estimator=None, **sections):
    """Writes the rows, the model and a spec, and returns the spec's path."""
    training = applicants(1) if training is None else training
    training.to_csv(folder / "training.csv", index=False)
    (applicants(2) if audited is None else audited).to_csv(folder / "audited.csv", index=False)
    joblib.dump(fitted(training) if estimator is None else estimator, folder / "model.joblib")
    (folder / "fitting.py").write_text(FITTING)
    spec = {
        "model": {"path": "model.joblib", "positive_class": 1},
        "data": {"path": "audited.csv", "target": "repaid"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"group": {"reference": "A"}},
        "effects": {"interaction_features": 0, "sample_rows": 200},
        "refit": {"data": "training.csv", "repeats": 0},
        "alternatives": {"max_loss": 0.06, "budget": 4},
        "execution": {"jobs": 1},
    }
    given = {key: value for key, value in (spec | sections).items() if value is not None}
    return write_spec(folder / "audit.yaml", given)


def candidate(result, name):
    (found,) = [one for one in result.alternatives.candidates if one.name == name]
    return found
