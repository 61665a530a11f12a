import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.intake.applicants import INPUTS, applicants, load, refusal

TABLE = applicants()
SMALL = {"random_forest": {"n_estimators": 20}, "gradient_boosting": {"max_iter": 40}, "linear": {}}


def sections(estimator="linear", target="status", weight=None, **model):
    recipe = {"estimator": estimator, "params": SMALL[estimator]}
    model = {"train": recipe, **(model or {"positive_class": "approved"})}
    return {"model": model, "data": {"target": target, "weight": weight}}


@pytest.mark.parametrize("estimator", SMALL)
def test_a_classifier_learns_repeatably_and_is_audited_on_a_stratified_fifth(estimator):
    first, again = (load(None, TABLE, **sections(estimator)) for _ in range(2))
    np.testing.assert_array_equal(first.scores, again.scores)
    assert roc_auc_score(first.dataset.target, first.scores) > 0.8
    assert (first.data.rows_used, first.data.left_out[0].rows) == (80, 320)
    assert first.dataset.target.mean() == pytest.approx((TABLE.status == "approved").mean(), abs=1 / 80)
    assert not first.dataset.table.equals(load(None, TABLE, **sections(estimator), seed=1).dataset.table)


@pytest.mark.parametrize("estimator", SMALL)
def test_a_regression_with_dates_and_truth_values(estimator):
    days = np.arange(len(TABLE))
    table = TABLE[INPUTS].assign(
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), new=days % 2 == 0
    )
    inputs = load(None, table.assign(y=days + 200 * table.new), **sections(estimator, "y", task="regression"))
    assert np.corrcoef(inputs.scores, inputs.dataset.target)[0, 1] > 0.9


def test_weights_shape_the_fit():
    table = pd.DataFrame({"x": 1.0, "y": [0.0, 1.0] * 500, "w": [1.0, 9.0] * 500})
    inputs = load(None, table, **sections("linear", "y", "w", task="regression"))
    assert inputs.scores.mean() == pytest.approx(0.9, abs=0.02)


def test_rows_without_a_target_are_audited_and_not_fitted():
    inputs = load(None, TABLE.assign(status=TABLE.status.mask(TABLE.index < 50)), **sections())
    assert (np.isnan(inputs.dataset.target).sum(), inputs.data.rows_used) == (50, 120)


@pytest.mark.parametrize(
    ("params", "message"),
    [({"n_estimator": 5}, "Did you mean 'n_estimators'?"), ({"max_depth": -1}, "Training failed")],
)
def test_bad_parameters_are_refused(params, message):
    model = {"train": {"params": params}, "positive_class": "approved"}
    assert message in refusal(None, TABLE, model=model, data={"target": "status"})
