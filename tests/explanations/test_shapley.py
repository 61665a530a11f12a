"""Each engine against Shapley values from their definition, computed with the model's own predict."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from reportgen.data.sampling import Sample
from reportgen.explanations.shapley import leaf_games, trees
from reportgen.explanations.shapley.explainer import FOR_ONE_PERSON, Effort
from tests.explanations.people import by_definition, explained
from tests.sweep.fast import helpers

TREES, CLOSED_FORM, ENUMERATED = "one pass over the trees", "closed form", "every combination"
PEOPLE, BACKGROUND = np.arange(3), np.arange(20, 45)
WEIGHTS = np.linspace(0.5, 2, len(BACKGROUND))


def solve(model, table, effort=FOR_ONE_PERSON, people=PEOPLE, options=(), **sections):
    options = {"positive_class": 1} if hasattr(model, "classes_") else dict(options) or {"task": "regression"}
    data = explained({"model": options, **sections}, model, table)
    return data, data.explainer.explain(people, Sample(BACKGROUND, WEIGHTS), effort)


def assert_exact(data, solved, output, table, tolerance=1e-9):
    table = table[list(data.features)]
    expected = [by_definition(output, table.iloc[[row]], table.iloc[BACKGROUND], WEIGHTS) for row in PEOPLE]
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(solved.values, expected, rtol=0, atol=tolerance)
    totals = solved.baseline + solved.values.sum(axis=1)
    np.testing.assert_allclose(totals, output(table.iloc[PEOPLE]), rtol=0, atol=tolerance)
    assert not solved.margins.any()


def output_of(model, scale):
    if not hasattr(model, "classes_"):
        return model.predict
    link = logit if scale == "logit" else np.asarray
    return lambda rows: link(model.predict_proba(rows)[:, 1].astype(float))


@pytest.mark.parametrize(
    ("family", "classes", "options", "scale", "tolerance"),
    [
        ("LGBM", 2, {"min_data_per_group": 3, "cat_smooth": 1}, "logit", 1e-9),
        ("XGB", 2, {"enable_categorical": True, "max_cat_to_onehot": 1}, "logit", 1e-5),
        ("HistGradientBoosting", 2, {"categorical_features": "from_dtype"}, "logit", 1e-9),
        ("HistGradientBoosting", 0, {"categorical_features": "from_dtype"}, "output", 1e-9),
    ],
)
def test_trees_that_split_on_categories_and_missing_values(family, classes, options, scale, tolerance):
    table, outcome = helpers.simulated()
    table = table.astype(dict.fromkeys(helpers.LEVELS, "category"))
    model = helpers.trees(family, classes, **options).fit(table, helpers.labels(outcome, classes))
    data, solved = solve(model, table)
    assert TREES in solved.method and data.explainer.game.scale == scale
    assert solved.values[:, list(data.features).index("region")].any()
    assert_exact(data, solved, output_of(model, scale), table, tolerance)


@pytest.mark.parametrize(
    ("estimator", "classes", "scale", "method"),
    [
        (helpers.trees("RandomForest", 2), 2, "output", TREES),
        (helpers.trees("GradientBoosting", 2), 2, "logit", TREES),
        (LogisticRegression(), 2, "logit", CLOSED_FORM),
        (LinearRegression(), 0, "output", CLOSED_FORM),
    ],
)
def test_an_encoded_input_is_one_player(estimator, classes, scale, method):
    table, outcome = helpers.simulated()
    model = helpers.one_hot(estimator).fit(table, helpers.labels(outcome, classes))
    data, solved = solve(model, table)
    assert method in solved.method and data.explainer.game.scale == scale
    assert_exact(data, solved, output_of(model, scale), table)


def test_the_two_ways_to_solve_a_leaf_agree():
    rng = np.random.default_rng(0)
    people, background = (
        rng.integers(32, size=(7, rows)) & rng.integers(32, size=(7, rows)) for rows in (9, 40)
    )
    arguments = people, background, rng.dirichlet(np.ones(40)), 5
    tabulated = list(leaf_games.by_table(*arguments))
    assert np.any(tabulated)
    np.testing.assert_allclose(tabulated, list(leaf_games.by_pairs(*arguments)), atol=1e-12)


def numbers(columns="abcd"):
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (200, len(columns))), columns=list(columns))


def test_blocks_of_people_and_shares_of_the_trees_add_up(monkeypatch):
    table = numbers()
    model = helpers.trees("RandomForest", 0, max_depth=5).fit(table, table.a * table.b - table.c)
    monkeypatch.setattr(trees, "_MOST_PEOPLE", 1)
    monkeypatch.setattr(trees, "_PART_CELLS", 1)
    data, in_parts = solve(model, table)
    assert_exact(data, in_parts, model.predict, table)
    _, in_blocks = solve(model, table, people=np.arange(60)[::-1])
    assert TREES in in_blocks.method
    np.testing.assert_allclose(in_blocks.values[::-1][PEOPLE], in_parts.values, atol=1e-12)


@pytest.mark.parametrize(
    ("formula", "method"), [("a ** 2", TREES), ("a / b", ENUMERATED)], ids=["one source", "two sources"]
)
def test_a_derived_input_follows_its_sources(formula, method):
    def complete(rows):
        return rows.assign(e=rows.eval(formula))

    table = complete(numbers())
    model = helpers.trees("GradientBoosting", 0).fit(table, 3 * table.e + table.c * table.b)
    data, solved = solve(model, table, derived={"e": formula})
    assert list(data.features) == list("abcd") and method in solved.method
    assert_exact(data, solved, lambda rows: model.predict(complete(rows)), table)


def test_products_inside_a_linear_pipeline_get_no_closed_form():
    table = numbers()
    model = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(table, table.a * table.b + table.c)
    data, solved = solve(model, table)
    assert ENUMERATED in solved.method
    assert_exact(data, solved, model.predict, table)


def test_a_probability_is_explained_as_itself_on_request():
    table = numbers()
    model = LogisticRegression().fit(table, (table.a + table.b > 4).astype(int))
    data, solved = solve(model, table, explanations={"scale": "output"})
    assert_exact(data, solved, output_of(model, "output"), table)


def test_a_wrong_tree_pass_is_set_aside(monkeypatch):
    table = numbers()
    model = helpers.trees("RandomForest", 0, max_depth=4).fit(table, table.a * table.b)
    for name in ("by_table", "by_pairs"):
        right = getattr(trees, name)
        monkeypatch.setattr(trees, name, lambda *given, right=right: (1.01 * one for one in right(*given)))
    data, solved = solve(model, table)
    assert ENUMERATED in solved.method
    assert_exact(data, solved, model.predict, table)


def test_a_regression_from_statsmodels_gets_the_closed_form():
    formulas = pytest.importorskip("statsmodels.formula.api")
    table = numbers()
    model = formulas.ols("y ~ a + np.log(b) + c + d", table.assign(y=table.a * table.b)).fit()
    data, solved = solve(model, table, Effort(enumerated=0, draws=2))
    assert CLOSED_FORM in solved.method
    assert_exact(data, solved, model.predict, table)


def tangled(rows):
    return expit(rows.a * rows.b * rows.c / 4 - rows.d * rows.e + np.maximum(rows.a, rows.e))


@pytest.mark.parametrize("draws", [20, 50], ids=["a drawn background", "the whole background"])
def test_sampled_values_lie_within_their_intervals_and_add_up(draws):
    table, people = numbers("abcdef"), np.arange(100, 150)
    options = {"inputs": list(table), "positive_class": 1}
    data, solved = solve(tangled, table, Effort(0, draws), people, options)
    exact = data.explainer.explain(people, Sample(BACKGROUND, WEIGHTS), FOR_ONE_PERSON)
    np.testing.assert_allclose(
        exact.values[0], by_definition(tangled, table.iloc[[100]], table.iloc[BACKGROUND], WEIGHTS), atol=1e-9
    )
    assert "random orders" in solved.method
    assert 0.91 < (np.abs(solved.values - exact.values) <= solved.margins)[:, :5].mean() < 0.995
    assert not solved.values[:, 5].any()
    np.testing.assert_allclose(solved.baseline + solved.values.sum(axis=1), tangled(table)[people], atol=1e-9)
    alone = data.explainer.explain(people[5:6], Sample(BACKGROUND, WEIGHTS), Effort(0, draws))
    np.testing.assert_allclose(alone.values[0], solved.values[5], atol=1e-12)
