"""Simulated tables, and sweeps over a fitted estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reportgen.models.predictor import Predictor
from reportgen.sweep.fast.sweep import FastSweep
from reportgen.sweep.plain import Sweep

NUMBERS, LEVELS = ["income", "age", "debt"], ["region", "owner"]
TREES, LINEAR, PATCHED = "one pass over the trees", "closed form", "patched columns"
MODULES = {"LGBM": "lightgbm", "XGB": "xgboost"}


def simulated(seed=0, size=240, regions=7):
    """Ties, zeros, missing values and a rare level, with an outcome that depends on all of them."""
    random = np.random.default_rng(seed)
    region = random.integers(regions, size=size)
    table = pd.DataFrame(
        {
            "income": np.where(random.random(size) < 0.15, np.nan, random.lognormal(size=size)),
            "age": random.integers(18, 40, size),
            "debt": np.round(random.normal(size=size), 1) * (random.random(size) < 0.6),
            "region": pd.Series([f"r{code}" for code in region], dtype=object).mask(
                random.random(size) < 0.1
            ),
            "owner": random.choice(["no", "yes", "rare"], size, p=[0.5, 0.48, 0.02]),
        }
    )
    signal = (
        table.income.fillna(3).clip(0, 3) * (table.owner == "yes") + table.age / 10 - table.debt + region % 3
    )
    return table, (signal + random.normal(size=size)).to_numpy()


def labels(outcome, classes):
    return pd.qcut(outcome, classes, labels=False) if classes else np.exp(outcome / 4)


def one_hot(estimator, sparse=False, impute=True):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()) if impute else "passthrough"
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=sparse)
    branches = [("numbers", numbers, NUMBERS), ("levels", levels, LEVELS)]
    return make_pipeline(ColumnTransformer(branches, sparse_threshold=float(sparse)), estimator)


def trees(family, classes, **options):
    module = pytest.importorskip(MODULES[family]) if family in MODULES else ensemble
    size = {"max_iter" if family == "HistGradientBoosting" else "n_estimators": 6}
    leaves = {
        "LGBM": {"verbose": -1, "min_child_samples": 3, "n_jobs": 1},
        "HistGradientBoosting": {"min_samples_leaf": 3},
    }
    kind = getattr(module, family + ("Classifier" if classes else "Regressor"))
    return kind(**{"random_state": 0} | size | leaves.get(family, {}) | options)


def predictor_of(model, table, class_index=None):
    if class_index is None:
        return Predictor(tuple(table), model.predict, False, estimator=model)

    def score(frame):
        return model.predict_proba(frame)[:, class_index]

    return Predictor(tuple(table), score, True, estimator=model, class_index=class_index)


def fast_sweep(predictor, table, spread=map):
    return FastSweep(predictor, table, predictor(table), spread)


def grid(table, *names, size=12, seed=0):
    """Observed values, among them a missing one where there is any."""
    random = np.random.default_rng(seed)
    columns = {}
    for name in names:
        chosen = [table[name].isna().argmax(), *random.integers(len(table), size=size - 1)]
        columns[name] = table[name].take(chosen).reset_index(drop=True)
    return pd.DataFrame(columns)


def assert_same_as_plain(sweep, all_settings, tolerance=1e-12, rows=None):
    rows = np.arange(len(sweep.table)) if rows is None else rows
    plain = Sweep(sweep.predictor, sweep.table).across_many(rows, all_settings)
    for fast, expected in zip(sweep.across_many(rows, all_settings), plain, strict=True):
        np.testing.assert_allclose(fast, expected, rtol=tolerance, atol=tolerance)
