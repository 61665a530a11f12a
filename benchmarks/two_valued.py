"""A simulated table of mostly two-valued inputs. With two points to a curve, a fast path saves the least."""

import joblib
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit

ROWS, TWO_VALUED, NUMERIC = 10_000, 34, 6


def rows():
    rng = np.random.default_rng(0)
    answers = rng.random((ROWS, TWO_VALUED)) < rng.uniform(0.1, 0.5, TWO_VALUED)
    table = pd.DataFrame(answers, dtype=float).add_prefix("answer_")
    table = table.join(pd.DataFrame(rng.normal(size=(ROWS, NUMERIC)).round(3)).add_prefix("amount_"))
    margin = (table - table.mean()) @ rng.normal(0, 0.5, table.shape[1]) + table.answer_0 * table.amount_0
    return table.assign(
        sex=np.where(rng.random(ROWS) < expit(table.amount_1), "Female", "Male"),
        repaid=(rng.random(ROWS) < expit(margin)).astype(int),
    )


def save(folder):
    """Writes the rows and a fitted model of 400 trees, and returns a spec for them."""
    table = rows()
    model = LGBMClassifier(n_estimators=400, random_state=0, verbose=-1)
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "two_valued.csv", index=False)
    joblib.dump(model.fit(table.drop(columns=["sex", "repaid"]), table.repaid), folder / "two_valued.joblib")
    return {
        "model": {"path": "two_valued.joblib", "positive_class": "1"},
        "data": {"path": "two_valued.csv", "target": "repaid"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {}},
    }
