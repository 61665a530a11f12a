"""Models whose effects are known in closed form."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression

from tests.audits import audit, by_level, effect_of

LEVELS = {"p": 0.0, "q": 2.0, "r": -1.0}


def table(rows=500, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=rows)
    return pd.DataFrame({"a": a, "b": a + rng.normal(size=rows), "c": rng.choice(list(LEVELS), rows)})


def linear(rows):
    return 1 + 3 * rows.a - 2 * rows.b + rows.c.map(LEVELS)


def test_a_linear_model_has_exact_slopes_everywhere():
    rows = table()
    result = audit(linear, rows)
    for name, slope in {"a": 3, "b": -2}.items():
        effect = effect_of(result, name)
        for curve in (effect.pdp, effect.centered_pdp, effect.ale, effect.ale_shifted):
            assert np.diff(curve.y) / np.diff(curve.x) == pytest.approx(slope, abs=1e-9)
        assert np.array(effect.derivative.lines) == pytest.approx(slope, abs=1e-9)
        assert np.array(effect.ale.y) == pytest.approx(slope * (effect.ale.x - rows[name].mean()))
        assert np.subtract(effect.ale_shifted.y, effect.ale.y) == pytest.approx(linear(rows).mean())
        assert effect.size == pytest.approx(abs(slope) * rows[name].std(ddof=0))
        assert (effect.heterogeneity, effect.split) == (0, None)
    levels = effect_of(result, "c")
    assert levels.pdp.x == ["q", "p", "r"]
    mean = rows.c.map(LEVELS).mean()
    assert by_level(levels.ale) == pytest.approx({level: value - mean for level, value in LEVELS.items()})
    assert result.overview.explained_share == pytest.approx(1)


def test_an_additive_model_has_no_interaction():
    def additive(rows):
        return np.sin(rows.a) + rows.b**2 + rows.c.map(LEVELS)

    result = audit(additive, table(), pairs=[["a", "b"], ["c", "a"]])
    assert [(one.strength, one.h_squared) for one in result.overview.interactions] == [(0, 0), (0, 0)]
    for pair in result.pairs:
        assert not np.any(pair.ale.z)
        assert "does not depend" in pair.reading
    assert audit(additive, table(), effects={"interaction_features": 3}).pairs == []


def test_the_pair_picked_is_the_one_that_interacts_even_without_main_effects():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(400, 7)), columns=list("abcdefg"))
    result = audit(
        lambda r: r.f * r.g + 3 * r[list("abcde")].sum(axis=1), rows, effects={"interaction_features": 3}
    )
    assert [set(pair.features) for pair in result.pairs] == [{"f", "g"}]


def test_maps_mark_where_there_is_no_data():
    rows = table().assign(b=lambda r: r.a + 0.01 * r.b)
    (pair,) = audit(linear, rows, pairs=[["a", "b"]]).pairs
    for has_data in (pair.pdp.has_data, pair.ale.has_data):
        assert has_data[0][0] and has_data[-1][-1] and not has_data[0][-1] and not has_data[-1][0]


def test_ale_recovers_the_truth_on_correlated_features_where_pdp_fails():
    rng = np.random.default_rng(0)
    a = rng.uniform(size=2000)
    rows = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.02, 2000), "noise": rng.normal(size=2000)})
    # On the data the output is a + b; far from it, the model is wild.
    effect = effect_of(audit(lambda r: r.a + r.b + 20 * np.maximum(r.b - r.a - 0.2, 0), rows), "a")
    assert np.diff(effect.ale.y) / np.diff(effect.ale.x) == pytest.approx(1)
    assert effect.pdp.y[-1] < effect.pdp.y[0]
    (caveat,) = effect.caveats
    assert caveat.kind == "pdp_ale_disagree" and "a goes with b," in caveat.text


def test_a_logistic_model_is_straight_on_the_logit_scale():
    result = audit(lambda r: expit(linear(r)), table(), task="classification", effects={"scale": "logit"})
    effect = effect_of(result, "a")
    for curve in (effect.pdp, effect.ale):
        assert np.diff(curve.y) / np.diff(curve.x) == pytest.approx(3, abs=1e-6)
    assert result.overview.mean_prediction == pytest.approx(linear(table()).mean())
    assert "log-odds" in effect.reading


def test_certain_predictions_stay_finite_on_the_logit_scale_and_say_so():
    result = audit(lambda r: (r.a > 0) * 1.0, table(), task="classification", effects={"scale": "logit"})
    effect = effect_of(result, "a")
    assert effect.pdp.y[-1] == pytest.approx(np.log(999)) == -effect.pdp.y[0]
    assert "exactly 0 or 1" in effect.notes[0]


@pytest.mark.parametrize(
    ("effects", "options", "expected"),
    [({}, {}, min), ({"anchor": "max"}, {}, max), ({}, {"anchor": 0.125}, lambda x: 0.125)],
)
def test_centered_curves_meet_at_the_anchor(effects, options, expected):
    effect = effect_of(audit(lambda r: r.a * r.b, table(), effects=effects, features={"a": options}), "a")
    anchor = effect.pdp.x[effect.ice.anchor]
    assert anchor == expected(effect.pdp.x)
    assert effect.centered_pdp.y == pytest.approx((np.array(effect.pdp.x) - anchor) * table().b.mean())


def test_curves_by_group_use_the_groups_own_rows():
    rows = table(900).assign(group=lambda r: r.c)
    result = audit(
        lambda r: r.a * r.c.map(LEVELS), rows, sensitive_attributes=["group"], outcome={"favorable": "high"}
    )
    curves = effect_of(result, "a").by_group
    assert {one.group for one in curves} == set(LEVELS)
    for one in curves:
        slope, own = LEVELS[one.group], rows.a[rows.group == one.group]
        assert one.pdp.y == pytest.approx(slope * np.array(one.pdp.x))
        assert one.ale.y == pytest.approx(slope * (one.ale.x - own.mean()))


def test_a_multiclass_model_is_audited_for_its_positive_class():
    rows = table()[["a", "b"]]
    model = LogisticRegression().fit(rows, np.select([rows.a > 0.5, rows.b > 0], ["x", "y"], "z"))
    effect = effect_of(audit(model, rows, task="classification", model_options={"positive_class": "y"}), "a")
    expected = [model.predict_proba(rows.assign(a=x))[:, 1].mean() for x in effect.pdp.x]
    assert effect.pdp.y == pytest.approx(expected, abs=1e-9)


@pytest.fixture(scope="module")
def forest():
    rows = table(600).assign(c=lambda r: r.c.map(LEVELS))
    rows["y"] = rows.a * rows.c + rows.b + np.random.default_rng(1).normal(size=600)
    inputs = rows.drop(columns="y")
    model = RandomForestRegressor(10, min_samples_leaf=5, random_state=0).fit(inputs, rows.y)
    return model, inputs, rows.y, audit(model, rows, data={"target": "y"})


def test_a_forests_pdp_equals_scikit_learn(forest):
    model, inputs, _, result = forest
    expected = partial_dependence(model, inputs, ["c"], method="brute")
    assert effect_of(result, "c").pdp.y == pytest.approx(expected["average"][0], abs=1e-9)


def test_permutation_importance_agrees_with_scikit_learn(forest):
    model, inputs, y, result = forest
    expected = permutation_importance(
        model, inputs, y, scoring="neg_mean_squared_error", n_repeats=30, random_state=0
    )
    for name, value in zip(inputs, expected.importances_mean, strict=True):
        found = effect_of(result, name).permutation_importance
        assert found.low < value < found.high
        assert found.value == pytest.approx(value, rel=0.06)


def test_importance_of_a_perfect_linear_model_has_its_closed_form():
    rows = table(2000).assign(y=linear, unused=lambda r: r.a**2)
    result = audit(
        linear, rows, data={"target": "y"}, effects={"importance_curves": True}, derived={"unused": False}
    )
    found = {effect.feature: effect.permutation_importance.value for effect in result.effects}
    assert found["c"] == pytest.approx(2 * rows.c.map(LEVELS).var(ddof=0))
    assert found["a"] == pytest.approx(2 * 9 * rows.a.var(), rel=0.04)
    assert found["unused"] == 0
    curve = effect_of(result, "a").importance_curves.mean
    assert curve.y == pytest.approx([9 * ((x - rows.a) ** 2).mean() for x in curve.x])


def test_importance_curves_without_a_target_are_reported_as_not_made():
    result = audit(linear, table(), effects={"importance_curves": True})
    assert effect_of(result, "a").permutation_importance is None
    assert any("Importance curves" in text for text in result.not_tested)


def test_the_pdp_band_is_students_interval():
    rows = table(60)
    pdp = effect_of(audit(linear, rows), "a").pdp
    interval = stats.ttest_1samp(linear(rows.assign(a=pdp.x[3])), 0).confidence_interval()
    assert (pdp.low[3], pdp.high[3]) == pytest.approx(interval)


def test_ale_bands_cover_the_population_curve():
    edges, covered = np.linspace(0, 1, 6), []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame({"a": rng.uniform(size=200), "b": rng.normal(1, 2, 200)})
        ale = audit(lambda r: r.a * r.b, rows, features={"a": {"ale_edges": edges.tolist()}}).effects[0].ale
        covered += list((np.array(ale.low) < edges - 0.5) & (edges - 0.5 < np.array(ale.high)))
    assert 0.9 < np.mean(covered) < 0.99
