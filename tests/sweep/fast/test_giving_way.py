"""Models that a fast path would get wrong, and what decides the path."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler

from reportgen.errors import InputError
from reportgen.models import predictor as predictor_module
from reportgen.sweep.fast import patches, paths, tree_pass
from reportgen.sweep.fast import sweep as fast
from reportgen.sweep.plain import Sweep
from reportgen.sweep.tiling import Tiling
from tests.sweep.fast.helpers import (
    LINEAR,
    NUMBERS,
    PATCHED,
    TREES,
    assert_same_as_plain,
    fast_sweep,
    grid,
    one_hot,
    predictor_of,
    simulated,
)

TABLE, OUTCOME = simulated()
QUANTITIES = TABLE[NUMBERS].fillna(0)
AGES = pd.DataFrame({"age": [20, 25, 30, 90]})
ROWS = np.arange(len(TABLE))


def method_for(model, table=QUANTITIES, settings=AGES):
    sweep = fast_sweep(predictor_of(model, table), table)
    assert_same_as_plain(sweep, [settings])
    return sweep.method


def forest():
    return one_hot(RandomForestRegressor(12, random_state=0)).fit(TABLE, OUTCOME)


def rare_rule(frame):
    """Shows in one cell of the sweep, and in no row of the data."""
    return ((frame.age > 80) & (frame.income == QUANTITIES.income.max())).to_numpy(float)


@pytest.mark.usefixtures("eager")
class TestMismatches:
    @pytest.mark.parametrize(
        "mixer",
        [
            PCA(2),
            PolynomialFeatures(),
            FunctionTransformer(lambda frame: frame.assign(debt=frame.debt + rare_rule(frame))),
        ],
    )
    def test_a_transformer_that_mixes_columns(self, mixer):
        assert method_for(make_pipeline(mixer, Ridge()).fit(QUANTITIES, OUTCOME)) == "plain"

    def test_only_the_mixed_features_are_left_to_the_plain_sweep(self):
        columns = make_column_transformer((PolynomialFeatures(), ["age", "debt"]), remainder="passthrough")
        model = make_pipeline(columns, Ridge()).fit(QUANTITIES, OUTCOME)
        assert method_for(model) == "plain"
        assert method_for(model, settings=grid(QUANTITIES, "income")) == LINEAR

    def test_mixing_that_the_steps_do_not_show(self):
        def prepare(frame):
            return frame.assign(debt=frame.debt * frame.age)

        predictor = predictor_of(Ridge().fit(prepare(QUANTITIES), OUTCOME), QUANTITIES)
        sweep = fast_sweep(replace(predictor, prepare=prepare), QUANTITIES)
        assert_same_as_plain(sweep, [AGES])
        assert sweep.method == f"plain (set aside where it did not match the model: {LINEAR})"

    def test_a_pipeline_with_its_own_predict(self):
        class WithRule(Pipeline):
            def predict(self, frame):
                return super().predict(frame) + rare_rule(frame)

        assert method_for(WithRule([("model", Ridge())]).fit(QUANTITIES, OUTCOME)) == "plain"

    def test_a_predict_replaced_on_the_object(self):
        model = Ridge().fit(QUANTITIES, OUTCOME)
        model.predict = lambda frame: Ridge.predict(model, frame) + rare_rule(frame)
        assert method_for(model) == "plain"

    def test_a_final_estimator_with_its_own_predict(self):
        class Capped(Ridge):
            def predict(self, values):
                return super().predict(values).clip(max=9)

        assert method_for(make_pipeline(StandardScaler(), Capped()).fit(QUANTITIES, OUTCOME)) == PATCHED

    @pytest.mark.parametrize(
        "rule", [lambda frame: frame.age == 90, lambda frame: frame.debt == QUANTITIES.debt.max()]
    )
    def test_an_output_that_differs_at_one_setting_or_on_one_row(self, rule):
        model = forest()
        predictor = replace(
            predictor_of(model, TABLE), score=lambda frame: model.predict(frame) + 1e-9 * rule(frame)
        )
        sweep = fast_sweep(predictor, TABLE)
        assert_same_as_plain(sweep, [AGES])
        assert sweep.method == f"plain (set aside where it did not match the model: {TREES}, {PATCHED})"

    def test_misread_trees_give_way_to_the_next_path(self, monkeypatch):
        def misread(*arguments, read=paths.read_trees):
            model = read(*arguments)
            return replace(
                model, trees=[replace(tree, threshold=tree.threshold + 0.1) for tree in model.trees]
            )

        monkeypatch.setattr(paths, "read_trees", misread)
        assert (
            method_for(forest(), TABLE) == f"{PATCHED} (set aside where it did not match the model: {TREES})"
        )

    def test_a_value_that_the_model_refuses_fails_as_in_the_plain_sweep(self):
        predictor = predictor_of(
            make_pipeline(StandardScaler(), Ridge()).fit(QUANTITIES, OUTCOME), QUANTITIES
        )
        for sweep in (fast_sweep(predictor, QUANTITIES), Sweep(predictor, QUANTITIES)):
            with pytest.raises((InputError, ValueError), match="NaN"):
                sweep.across(ROWS, pd.DataFrame({"age": [20, np.nan]}))


def test_small_questions_and_distinct_values_go_the_plain_way():
    table, outcome = simulated(size=2000)
    sweep = fast_sweep(predictor_of(one_hot(Ridge()).fit(table, outcome), table), table)
    sweep.across(np.arange(20), AGES)
    sweep.each(np.arange(2000).repeat(5), pd.DataFrame({"debt": np.linspace(0, 1, 10_000)}))
    assert sweep.method == "plain"
    sweep.across(np.arange(2000), grid(table, "age"))
    assert sweep.method == f"{LINEAR}, plain"


@pytest.mark.usefixtures("eager")
def test_threads_batches_and_the_cache_change_no_bit(monkeypatch):
    monkeypatch.setattr(fast, "COARSE", Tiling(100, 3000))
    monkeypatch.setattr(tree_pass, "_ROW_TREES_TOGETHER", 300)
    predictor, all_settings = predictor_of(forest(), TABLE), [grid(TABLE, name) for name in TABLE]
    first = fast_sweep(predictor, TABLE)
    expected = list(first.across_many(ROWS, all_settings))
    assert_same_as_plain(first, all_settings)

    monkeypatch.setattr(predictor_module, "_BATCH_CELLS", 2000)
    monkeypatch.setattr(patches, "_CACHE_BYTES", 0)
    with ThreadPoolExecutor(3) as pool:
        second = fast_sweep(predictor, TABLE, pool.map)
        second.across(ROWS[::-3], AGES)
        for settings, outputs in zip(all_settings, expected, strict=True):
            np.testing.assert_array_equal(second.across(ROWS, settings), outputs)
    assert first.method == second.method == TREES


@pytest.mark.usefixtures("eager")
def test_nothing_to_ask():
    sweep = fast_sweep(predictor_of(forest(), TABLE), TABLE)
    assert sweep.across(ROWS[:0], AGES).shape == (0, 4)
    assert sweep.across(ROWS, AGES[:0]).shape == (len(ROWS), 0)
    assert sweep.each(ROWS[:0], AGES[:0]).shape == (0,)
