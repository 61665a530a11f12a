"""Each fast path really runs, and gives what the model's own predict gives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model, neighbors, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from reportgen.models.predictor import Predictor
from reportgen.sweep.fast.pipelines import ModelParts
from reportgen.sweep.fast.tree_pass import TreePass
from reportgen.sweep.plain import Sweep
from tests.sweep.fast.helpers import (
    LEVELS,
    LINEAR,
    NUMBERS,
    PATCHED,
    TREES,
    assert_same_as_plain,
    fast_sweep,
    grid,
    labels,
    one_hot,
    predictor_of,
    simulated,
    trees,
)

pytestmark = pytest.mark.usefixtures("eager")

BOOSTERS = ["HistGradientBoosting", "LGBM", "XGB"]
seeds, class_counts = st.integers(0, 1000), st.sampled_from([2, 0, 3])


def check(model, table, class_index, method, seed=0):
    sweep = fast_sweep(predictor_of(model, table, class_index), table)
    varied = [*([name] for name in table), [table.columns[0], table.columns[seed % 4 + 1]]]
    tolerance = 1e-6 if type(ModelParts.of(sweep.predictor).estimator).__name__.startswith("XGB") else 1e-12
    assert_same_as_plain(sweep, [grid(table, *names, seed=seed) for names in varied], tolerance)
    assert sweep.method == method


def as_categories(table):
    return table.astype(dict.fromkeys(LEVELS, "category"))


@pytest.mark.parametrize("family", ["RandomForest", "ExtraTrees", "GradientBoosting", *BOOSTERS])
@settings(max_examples=4)
@given(seeds, class_counts, st.booleans(), st.booleans())
def test_trees_in_a_pipeline(family, seed, classes, sparse, impute):
    table, outcome = simulated(seed, size=130)
    sparse &= family != "HistGradientBoosting"
    impute |= family in ("ExtraTrees", "GradientBoosting") or (sparse and family not in BOOSTERS)
    model = one_hot(trees(family, classes), sparse, impute).fit(table, labels(outcome, classes))
    check(model, table, seed % classes if classes else None, TREES, seed)


@pytest.mark.parametrize("family", BOOSTERS)
@settings(max_examples=5)
@given(seeds, class_counts, st.sampled_from([3, 40]))
def test_native_categories(family, seed, classes, regions):
    table, outcome = simulated(seed, size=400, regions=regions)
    options = {
        "LGBM": {"min_data_per_group": 2, "cat_smooth": 1},
        "XGB": {"enable_categorical": True},
        "HistGradientBoosting": {"categorical_features": "from_dtype"},
    }
    table = as_categories(table)
    seen = (table.owner != "rare").to_numpy()
    model = trees(family, classes, **options[family]).fit(table[seen], labels(outcome, classes)[seen])
    check(model, table, seed % classes if classes else None, TREES, seed)


@pytest.mark.parametrize("family", ["RandomForest", "GradientBoosting", *BOOSTERS])
def test_values_on_and_beside_the_thresholds(family):
    table, outcome = simulated()
    table = table[["age", "debt"]].astype(float)
    sweep = fast_sweep(predictor_of(trees(family, 0).fit(table, outcome), table), table)
    ties = np.arange(-1, 1, 0.05)
    points = np.concatenate([ties, ties + 1e-9, ties - 1e-9, np.nextafter(ties, 9), ties.astype(np.float32)])
    if family != "GradientBoosting":
        points = np.append(points, np.nan)  # none was seen in training
    assert_same_as_plain(sweep, [pd.DataFrame({"debt": points})], 1e-6 if family == "XGB" else 1e-12)
    assert sweep.method == TREES


@pytest.mark.parametrize(
    ("family", "classes", "options"),
    [
        ("LGBM", 2, {"zero_as_missing": True}),
        ("LGBM", 2, {"use_missing": False}),
        ("LGBM", 2, {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
        ("LGBM", 2, {"boosting_type": "dart"}),
        ("LGBM", 0, {"objective": "tweedie"}),
        ("XGB", 2, {"missing": 0.0}),
        ("XGB", 2, {"tree_method": "exact", "gamma": 2}),
        ("XGB", 2, {"num_parallel_tree": 3, "subsample": 0.7}),
        ("XGB", 0, {"objective": "count:poisson"}),
        ("GradientBoosting", 2, {"loss": "exponential"}),
        ("HistGradientBoosting", 0, {"loss": "poisson"}),
    ],
)
def test_options_of_boosters(family, classes, options):
    table, outcome = simulated()
    model = one_hot(trees(family, classes, **options), impute=family == "GradientBoosting")
    check(model.fit(table, labels(outcome, classes)), table, 0 if classes else None, TREES)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_native_boosters_stop_at_their_best_iteration(library):
    module = pytest.importorskip(library)
    (table, outcome), (other, other_outcome) = simulated(0), simulated(1)
    table, other, target, other_target = (
        as_categories(table),
        as_categories(other),
        outcome > 4,
        other_outcome > 4,
    )
    if library == "lightgbm":
        options = {"objective": "binary", "verbose": -1, "learning_rate": 0.8, "early_stopping_round": 4}
        validation = [module.Dataset(other, other_target)]
        booster = module.train(
            options, module.Dataset(table, target), 50, validation, keep_training_booster=True
        )
        score, rounds = booster.predict, booster.current_iteration()
    else:
        train, test = (
            module.DMatrix(*pair, enable_categorical=True)
            for pair in ((table, target), (other, other_target))
        )
        options = {"objective": "binary:logistic", "eta": 0.8}
        booster = module.train(
            options, train, 50, evals=[(test, "test")], early_stopping_rounds=4, verbose_eval=False
        )
        rounds = booster.num_boosted_rounds()

        def score(frame):
            return booster.inplace_predict(frame, iteration_range=(0, booster.best_iteration + 1))

    assert booster.best_iteration + 1 < rounds
    sweep = fast_sweep(Predictor(tuple(table), score, True, estimator=booster), table)
    assert_same_as_plain(
        sweep, [grid(table, name) for name in table], 1e-6 if library == "xgboost" else 1e-12
    )
    assert sweep.method == TREES


@settings(max_examples=8)
@given(
    seeds, class_counts, st.booleans(), st.sampled_from([linear_model.Ridge, linear_model.PoissonRegressor])
)
def test_linear_models(seed, classes, sparse, regressor):
    table, outcome = simulated(seed, size=130)
    model = one_hot(linear_model.LogisticRegression() if classes else regressor(), sparse)
    check(
        model.fit(table, labels(outcome, classes)), table, seed % classes if classes else None, LINEAR, seed
    )


@pytest.mark.parametrize("form", ["dense", "sparse", "frame"])
@settings(max_examples=2)
@given(seeds)
def test_patched_columns(form, seed):
    table, outcome = simulated(seed, size=70)
    model = one_hot(svm.SVR(), sparse=form == "sparse")
    model.set_output(transform="pandas" if form == "frame" else "default")
    check(model.fit(table, outcome), table, None, PATCHED, seed)


def test_a_search_over_a_pipeline_of_many_transformers():
    table, outcome = simulated()
    table = table.dropna(ignore_index=True)
    columns = make_column_transformer(
        (preprocessing.SplineTransformer(), ["age", "debt"]),
        (preprocessing.FunctionTransformer(np.log1p), ["age", "income"]),
        (preprocessing.FunctionTransformer(lambda frame: frame.clip(upper=2)), ["income"]),
        (preprocessing.OrdinalEncoder(), ["region"]),
    )
    pipeline = make_pipeline(columns, preprocessing.MinMaxScaler(), linear_model.Ridge())
    search = GridSearchCV(pipeline, {"ridge__alpha": [1, 10]}, cv=2).fit(table, outcome[: len(table)])
    check(search, table, None, LINEAR)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (linear_model.Ridge(), LINEAR),
        (tree.DecisionTreeRegressor(), TREES),
        (neighbors.KNeighborsRegressor(), PATCHED),
    ],
)
class TestEveryPath:
    def test_rows_that_all_have_a_level_outside_the_settings(self, estimator, method):
        table, outcome = simulated()
        sweep = fast_sweep(predictor_of(one_hot(estimator).fit(table, outcome), table), table)
        rows = np.flatnonzero(table.owner == "no")
        assert_same_as_plain(sweep, [pd.DataFrame({"owner": ["yes", "unseen"]})], rows=rows)
        assert sweep.method == method

    def test_a_single_setting_and_rare_missing_values(self, estimator, method):
        table, outcome = simulated()
        sweep = fast_sweep(predictor_of(one_hot(estimator).fit(table, outcome), table), table)
        rows = np.r_[np.flatnonzero(table.income.notna()), table.income.isna().argmax()]
        assert_same_as_plain(
            sweep, [pd.DataFrame({"income": [1.0]}), pd.DataFrame({"age": [20.5]})], rows=rows
        )
        assert sweep.method == method

    def test_each_with_repeated_rows(self, estimator, method):
        table, outcome = simulated()
        sweep = fast_sweep(predictor_of(one_hot(estimator).fit(table, outcome), table), table)
        random = np.random.default_rng(0)
        for names in (["income"], ["region", "age"]):
            rows = random.integers(len(table), size=500)
            values = grid(table, *names).sample(500, replace=True, random_state=0)
            expected = Sweep(sweep.predictor, table).each(rows, values)
            np.testing.assert_allclose(sweep.each(rows, values), expected, rtol=1e-12)
        assert sweep.method == ("plain" if method == PATCHED else method)

    def test_hundreds_of_levels(self, estimator, method):
        table, outcome = simulated(size=400, regions=200)
        sweep = fast_sweep(predictor_of(one_hot(estimator).fit(table, outcome), table), table)
        assert_same_as_plain(sweep, [table[["region"]].drop_duplicates()], rows=np.arange(30))
        assert sweep.method == method


def test_a_bare_estimator_with_the_exact_slope():
    table = simulated()[0][NUMBERS].fillna(0)
    model = linear_model.LinearRegression().fit(table, 3 * table.age - table.debt)
    sweep = fast_sweep(predictor_of(model, table), table)
    curves = sweep.across(np.arange(len(table)), pd.DataFrame({"age": [20, 30]}))
    np.testing.assert_allclose(curves, np.add.outer(-table.debt.to_numpy(), [60, 90]), atol=1e-10)
    assert sweep.method == LINEAR


@pytest.mark.parametrize(("family", "classes"), [("RandomForest", 2), ("LGBM", 3), ("XGB", 0)])
def test_rows_that_each_ask_about_a_few_of_many_settings(family, classes, monkeypatch):
    monkeypatch.delattr(TreePass, "_all_at_once")
    table, outcome = simulated(size=1500)
    model = one_hot(trees(family, classes, max_depth=4), impute=False).fit(table, labels(outcome, classes))
    sweep = fast_sweep(predictor_of(model, table, 1 if classes else None), table)
    random = np.random.default_rng(0)
    rows = random.permutation(np.r_[np.arange(1400), np.arange(700)])  # twice, once or never
    asked = grid(table, "income", "region", size=200).take(random.integers(200, size=len(rows)))
    expected = Sweep(sweep.predictor, table).each(rows, asked)
    np.testing.assert_allclose(sweep.each(rows, asked), expected, rtol=1e-6 if family == "XGB" else 1e-12)
    assert sweep.method == TREES
