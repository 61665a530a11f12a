"""The Adult rows and the models that the benchmarks share."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

SAMPLE = Path(__file__).parent.parent / "example_configs" / "data" / "adult.csv"
TARGET, POSITIVE = "income", ">50K"
NUMERIC = ["age", "education_num", "capital_gain", "capital_loss", "hours_per_week"]
CATEGORICAL = [
    *("workclass", "education", "marital_status", "occupation"),
    *("relationship", "race", "sex", "native_country"),
]
FEATURES = NUMERIC + CATEGORICAL
GRID_POINTS = 30


def rows(count=10_000):
    """Floats and no missing values, since some of the other tools accept nothing else."""
    table = pd.read_csv(SAMPLE, nrows=count)[[*FEATURES, TARGET]]
    return table.fillna("Unknown").astype(dict.fromkeys(NUMERIC, float))


def estimator(kind):
    if kind == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(n_estimators=200, random_state=0, verbose=-1)
    if kind == "xgboost":
        from xgboost import XGBClassifier

        return XGBClassifier(n_estimators=200, random_state=0)
    if kind == "forest":
        return RandomForestClassifier(n_estimators=100, random_state=0)
    if kind == "svm":
        return SVC()
    return LogisticRegression(max_iter=1000)


def pipeline(kind, table):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    levels = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot)
    columns = ColumnTransformer([("numbers", numbers, NUMERIC), ("levels", levels, CATEGORICAL)])
    return make_pipeline(columns, estimator(kind)).fit(table[FEATURES], table[TARGET] == POSITIVE)


def grids(table):
    """Evenly spaced values of each numeric feature, and every level of the others."""
    spaced = {name: np.linspace(table[name].min(), table[name].max(), GRID_POINTS) for name in NUMERIC}
    return spaced | {name: np.array(sorted(table[name].unique()), dtype=object) for name in CATEGORICAL}


def save(kind, folder, training_rows=None):
    """Writes the rows and a fitted pipeline, and returns a spec for them."""
    table = rows()
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "adult.csv", index=False)
    joblib.dump(pipeline(kind, table[:training_rows]), folder / f"{kind}.joblib")
    return {
        "model": {"path": f"{kind}.joblib", "positive_class": "True"},
        "data": {"path": "adult.csv", "target": TARGET, "positive_label": POSITIVE},
        # The other tools change one column at a time, so these two must not move together.
        "derived": {"education_num": False, "education": False},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {}, "race": {}, "age": {"bands": [40, 62]}},
    }
