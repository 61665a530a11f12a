"""Assertions that every model family shares."""

import pickle

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.intake.applicants import LEVELS, NUMBERS, load, messy


def encoder(unknown="ignore"):
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown=unknown, sparse_output=False), LEVELS),
    )


def pipeline(last=None):
    return make_pipeline(encoder(), LogisticRegression() if last is None else last)


def assert_reproduces(expected, table, folder, model=None, /, atol=1e-7, **options):
    """From a clean file and a messy one, on a batch with a constant level, and on another process's copy."""
    clean_file, messy_file = folder / "clean.csv", folder / "messy.csv"
    table.to_csv(clean_file, index=False)
    messy(table).to_csv(messy_file, index=False, sep=";")
    for data in (messy(table), messy_file, clean_file):
        inputs = load(model, data, model=options, data={"target": "status"} if "status" in table else {})
        np.testing.assert_allclose(inputs.scores, expected, atol=atol, rtol=0)
    rows = np.flatnonzero((table.city == "Zug") & (table.plan == 20))
    predictor = pickle.loads(cloudpickle.dumps(inputs.predictor))
    np.testing.assert_allclose(
        predictor(inputs.dataset.table.take(rows)), np.asarray(expected)[rows], atol=atol, rtol=0
    )
    assert isinstance(inputs.dataset.table["plan"].dtype, pd.CategoricalDtype)
    return inputs
