"""Permuting each feature of a wide table, where nearly every row is given a value of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler

from reportgen.sweep.plain import Sweep
from tests.sweep.fast.helpers import LINEAR, TREES, fast_sweep, predictor_of, trees

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(size=(600, 30))).add_prefix("x")
OUTCOME = TABLE.x0 * TABLE.x1 + TABLE.sum(axis=1)
# Only the last rows, which no question is about, have missing values.
TABLE.loc[590:, ["x1", "x2"]] = np.nan
ROWS = np.arange(500).repeat(3)


def permutations(names):
    return [(ROWS, TABLE[[name]].take(RANDOM.integers(len(TABLE), size=len(ROWS)))) for name in names]


def imputing(*steps):
    return make_pipeline(SimpleImputer(add_indicator=True), *steps)


@pytest.mark.parametrize(
    ("build", "method", "tolerance"),
    [
        (lambda: imputing(StandardScaler(), Ridge()), LINEAR, 1e-12),
        (lambda: imputing(KBinsDiscretizer(strategy="uniform"), Ridge()), LINEAR, 1e-12),
        (lambda: trees("LGBM", 0), TREES, 1e-12),
        (lambda: trees("XGB", 0, max_depth=4), TREES, 1e-5),
    ],
)
def test_the_answers_are_the_models_own_without_a_whole_row_for_each(build, method, tolerance):
    predictor, prepared = predictor_of(build().fit(TABLE, OUTCOME), TABLE), []
    counting = replace(predictor, prepare=lambda frame: prepared.append(len(frame)) or frame)
    sweep, questions = fast_sweep(counting, TABLE), permutations(TABLE.columns[:12])
    expected = Sweep(predictor, TABLE).each_many(questions)
    for ours, theirs in zip(sweep.each_many(questions), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
    assert sweep.method == method
    assert sum(prepared) < len(ROWS) * len(questions) / 5


def test_one_feature_asked_about_twice():
    predictor = predictor_of(imputing(Ridge()).fit(TABLE, OUTCOME), TABLE)
    sweep, questions = fast_sweep(predictor, TABLE), permutations(["x1", "x2", "x1"] * 2)
    expected = list(Sweep(predictor, TABLE).each_many(questions))
    np.testing.assert_allclose(list(sweep.each_many(questions)), expected, rtol=0, atol=1e-12)
    assert sweep.method == LINEAR
