import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.model_selection as selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tests.intake.applicants import INPUTS, LEVELS, applicants, load, refusal, with_categories
from tests.models.fitted import assert_reproduces, encoder, pipeline

TABLE = applicants()
APPROVED = {"positive_class": "approved"}


def with_ratio(frame):
    return frame.assign(ratio=frame["my inc"] / frame["age"])[["ratio", *INPUTS[::-1]]]


def imputed_levels():
    levels = make_pipeline(SimpleImputer(strategy="most_frequent"), OrdinalEncoder())
    columns = make_column_transformer((levels, LEVELS), remainder=SimpleImputer())
    return make_pipeline(columns, RandomForestClassifier(5, random_state=0))


@pytest.mark.parametrize(
    "model",
    [
        pipeline(),
        imputed_levels(),
        selection.GridSearchCV(pipeline(), {"logisticregression__C": [0.1, 1]}, cv=2),
        CalibratedClassifierCV(pipeline(), cv=2),
        VotingClassifier([("a", pipeline()), ("b", imputed_levels())], voting="soft"),
        make_pipeline(FunctionTransformer(with_ratio), encoder(), LogisticRegression()),
    ],
    ids=["pipeline", "ordinal", "search", "calibrated", "voting", "own step"],
)
def test_scores_are_the_models_own(model, tmp_path):
    model.fit(TABLE[INPUTS], TABLE.status)
    inputs = assert_reproduces(model.predict_proba(TABLE[INPUTS])[:, 0], TABLE, tmp_path, model, **APPROVED)
    assert (inputs.predictor.estimator, inputs.predictor.class_index) == (model, 0)


def test_histogram_boosting_keeps_its_categories(tmp_path):
    model = HistGradientBoostingClassifier(max_iter=10, categorical_features="from_dtype")
    model.fit(with_categories(TABLE), TABLE.status)
    joblib.dump(model, tmp_path / "m.joblib", compress=3)
    expected = model.predict_proba(with_categories(TABLE))[:, 1]
    assert_reproduces(expected, TABLE, tmp_path, path=tmp_path / "m.joblib", positive_class="Denied")


def test_a_regressor_is_audited_on_its_predictions():
    model = TransformedTargetRegressor(pipeline(LinearRegression()), func=np.log, inverse_func=np.exp)
    table = TABLE.assign(wage=TABLE.age * 2.0 + TABLE.plan)
    inputs = load(model.fit(table[INPUTS], table.wage), table, data={"target": "wage"})
    np.testing.assert_allclose(inputs.scores, model.predict(table[INPUTS]))
    assert (inputs.model.task, inputs.model.output_name) == ("regression", "predicted wage")


def test_a_margin_is_turned_toward_the_positive_class():
    model = pipeline(LinearSVC(dual=False)).fit(TABLE[INPUTS], TABLE.status)
    inputs = load(model, TABLE, model=APPROVED)
    np.testing.assert_allclose(inputs.scores, -model.decision_function(TABLE[INPUTS]))
    assert inputs.model.output == "score"


def test_a_multiclass_model_is_audited_for_one_class():
    table = TABLE.assign(band=pd.cut(TABLE.age, 3, labels=["low", "mid", "top"]).astype(str))
    model = pipeline().fit(table[INPUTS], table.band)
    inputs = load(model, table, model={"positive_class": "mid"}, data={"target": "band"})
    np.testing.assert_allclose(inputs.scores, model.predict_proba(table[INPUTS])[:, 1])
    np.testing.assert_array_equal(inputs.dataset.target, table.band == "mid")


@pytest.mark.skipif(not hasattr(selection, "FixedThresholdClassifier"), reason="needs scikit-learn 1.5")
@pytest.mark.parametrize("positive", ["approved", "denied"])
@pytest.mark.parametrize("kind", ["fixed", "fixed on the first class", "tuned", "margin"])
def test_the_models_own_threshold_gives_its_own_decisions(kind, positive):
    forest = pipeline(
        RandomForestClassifier(10, random_state=0)
    )  # tenths, so that many rows tie with the cut
    model = {
        "fixed": selection.FixedThresholdClassifier(forest, threshold=0.3),
        "fixed on the first class": selection.FixedThresholdClassifier(
            forest, threshold=0.8, pos_label="approved"
        ),
        "tuned": selection.TunedThresholdClassifierCV(pipeline(), cv=2, thresholds=10),
        "margin": selection.FixedThresholdClassifier(
            pipeline(), threshold=1.0, response_method="decision_function"
        ),
    }[kind].fit(TABLE[INPUTS], TABLE.status)
    inputs = load(model, TABLE, model={"positive_class": positive})
    np.testing.assert_array_equal(
        inputs.scores >= inputs.model_threshold, model.predict(TABLE[INPUTS]) == positive
    )


def test_a_model_without_names_takes_the_listed_order_and_says_so():
    model = DecisionTreeClassifier(max_depth=3).fit(TABLE[["plan", "age"]].to_numpy(), TABLE.status)
    inputs = load(model, TABLE, model=APPROVED | {"inputs": ["plan", "age"]})
    np.testing.assert_allclose(inputs.scores, model.predict_proba(TABLE[["plan", "age"]].to_numpy())[:, 0])
    assert "could not be checked" in inputs.data.notes[0]
    assert "takes 2 columns and stores no names, but the data offers 6" in refusal(
        model, TABLE, model=APPROVED
    )


def test_a_column_that_the_pipeline_drops_need_not_be_in_the_data():
    trained_on = TABLE[INPUTS].assign(case_id=range(len(TABLE)))
    model = pipeline().fit(trained_on, TABLE.status)
    inputs = load(model, TABLE, model=APPROVED)
    np.testing.assert_allclose(inputs.scores, model.predict_proba(trained_on)[:, 0])
    assert inputs.predictor.inputs == tuple(INPUTS)


@pytest.mark.parametrize("blank", [None, "?"])
def test_a_missing_level_is_written_as_it_was_in_training(blank):
    city = pd.DataFrame({"city": pd.Series([blank if pd.isna(v) else v for v in TABLE.city], dtype=object)})
    filling = [SimpleImputer(missing_values=blank, strategy="most_frequent")] if blank else []
    model = make_pipeline(*filling, OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    model.fit(city, TABLE.status)
    np.testing.assert_allclose(load(model, TABLE, model=APPROVED).scores, model.predict_proba(city)[:, 0])


def test_levels_that_an_own_step_recodes_are_left_alone():
    def recode(frame):
        return frame.assign(sex=frame.sex.map({"Male": "male", "Female": "female"}))

    model = make_pipeline(FunctionTransformer(recode), encoder(), LogisticRegression())
    model.fit(TABLE[INPUTS], TABLE.status)
    np.testing.assert_allclose(
        load(model, TABLE, model=APPROVED).scores, model.predict_proba(TABLE[INPUTS])[:, 0]
    )


def test_an_unfitted_model_is_refused():
    assert "has not been fitted" in refusal(pipeline(), TABLE)
