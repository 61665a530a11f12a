"""Ordinary models whose outputs are easy to get wrong. Each is held to its library's own predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from tests.intake.applicants import applicants, approved, load, refusal

TABLE = applicants(gaps=False).rename(columns={"my inc": "income"})
X, Y = TABLE[["age", "income"]], approved(TABLE)
ONE = {"positive_class": 1}
QUIET_CATBOOST = {"iterations": 5, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def assert_own(scoring, own, caveat=None):
    np.testing.assert_allclose(scoring.scores, own, atol=1e-6)
    caveats = scoring.model.caveats
    assert len(caveats) == 1 and caveat in caveats[0] if caveat else caveats == []


def light(frame):
    return pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(frame, Y)


def test_lightgbm_tells_an_ordered_category_from_a_count_by_their_ranges():
    frame = pd.DataFrame(
        {"rooms": TABLE.age % 3 + 1, "grade": pd.Categorical(TABLE.age // 20 + 1, ordered=True)}
    )
    model = light(frame)
    assert_own(load(model, frame.astype(int), model=ONE), model.predict_proba(frame)[:, 1])


def test_lightgbm_says_when_either_column_could_be_the_category():
    frame = pd.DataFrame({"a": TABLE.age % 3, "b": pd.Categorical(TABLE.age // 27, [2, 0, 1], ordered=True)})
    model, plain = light(frame), frame.astype(int)
    assert "which of 'a' and 'b' was a category" in load(model, plain, model=ONE).model.caveats[0]
    settled = load(model, plain, model=ONE, features={"b": {"order": [2, 0, 1]}})
    assert_own(settled, model.predict_proba(frame)[:, 1])


def test_xgboost_says_which_rounds_it_leaves_out(tmp_path):
    model = pytest.importorskip("xgboost").XGBClassifier(early_stopping_rounds=3, learning_rate=1, n_jobs=1)
    model.fit(X[:200], Y[:200], eval_set=[(X[200:], Y[200:])], verbose=False).save_model(tmp_path / "m.json")
    own, used = model.predict_proba(X)[:, 1], f"Only the first {model.best_iteration + 1} of"
    for form in (model, tmp_path / "m.json"):
        assert_own(scoring := load(form, X, model=ONE), own)
        assert used in scoring.model.notes[0]
    assert_own(load(model.get_booster(), X, model=ONE), own, caveat=used)


def test_an_xgboost_file_does_not_know_its_code_for_missing(tmp_path):
    frame = X.assign(income=X.income.mask((Y == 1) & (X.age > 30), -999))
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=3, missing=-999, n_jobs=1).fit(frame, Y)
    model.save_model(tmp_path / "m.json")
    own = model.predict_proba(frame)[:, 1]
    assert "-999 in 'income'" in load(tmp_path / "m.json", frame, model=ONE).model.caveats[0]
    frame.to_csv(tmp_path / "d.csv", index=False)
    assert_own(load(tmp_path / "m.json", tmp_path / "d.csv", model=ONE, data={"missing": [-999]}), own)
    assert_own(load(model, frame, model=ONE), own)


def test_an_xgboost_file_without_levels(tmp_path):
    order = ["Zug", "Bern", "St Gallen", "Geneva"]
    frame = pd.DataFrame({"city": pd.Categorical(TABLE.city, order)})
    options = {"n_estimators": 3, "enable_categorical": True, "max_cat_to_onehot": 9, "n_jobs": 1}
    model, file = pytest.importorskip("xgboost").XGBClassifier(**options).fit(frame, Y), tmp_path / "m.json"
    stored = json.loads(model.get_booster().save_raw("json"))
    stored["learner"]["gradient_booster"]["model"].pop("cats", None)  # as written before XGBoost 3.1
    file.write_text(json.dumps(stored))
    own, text = model.predict_proba(frame)[:, 1], TABLE[["city"]]
    assert_own(load(file, frame, model=ONE), own, caveat="assumed to be 'Zug', 'Bern'")
    stated = {"model": ONE, "features": {"city": {"order": order}}}
    assert_own(load(file, text.assign(live=own), data={"recorded_scores": "live"}, **stated), own)
    assert "exact order" in refusal(file, text[text.city == "Bern"].astype("category"), model=ONE)
    assert "own outputs" in refusal(file, frame, model=ONE, features={"city": {"order": sorted(order)}})


@pytest.mark.parametrize("level_type", ["int8", "uint8", "int16", "int32"])
def test_xgboost_gets_levels_of_the_type_it_was_trained_on(level_type):
    frame = TABLE[["plan"]].astype(level_type).astype("category")
    xgboost = pytest.importorskip("xgboost", minversion="3.1")
    model = xgboost.XGBClassifier(n_estimators=2, enable_categorical=True, n_jobs=1).fit(frame, Y)
    assert_own(load(model, TABLE[["plan"]], model=ONE), model.predict_proba(frame)[:, 1])


@pytest.mark.parametrize("trained_as", [bool, str])
def test_catboost_levels_that_are_true_and_false(trained_as):
    frame = pd.DataFrame({"rich": TABLE.income > 50})
    model = pytest.importorskip("catboost").CatBoostClassifier(cat_features=["rich"], **QUIET_CATBOOST)
    model.fit(frame.astype(trained_as), Y)
    scoring = load(model, frame.astype(trained_as), model=ONE)
    assert_own(scoring, model.predict_proba(frame.astype(trained_as))[:, 1])


def test_a_threshold_counts_only_where_it_decides():
    model = pytest.importorskip("catboost").CatBoostClassifier(**QUIET_CATBOOST).fit(X, Y)
    model.set_probability_threshold(0.25)
    assert load(make_pipeline(model), X, model=ONE).model_threshold == 0.25
    if fixed := getattr(model_selection, "FixedThresholdClassifier", None):
        inner = CalibratedClassifierCV(fixed(LogisticRegression(), threshold=0.2), cv=2)
        assert load(inner.fit(X, Y), X, model=ONE).model_threshold is None
        assert load(fixed(inner, threshold=0.7).fit(X, Y), X, model=ONE).model_threshold == 0.7


def as_onnx(model, folder):
    graph = pytest.importorskip("skl2onnx").to_onnx(
        model, X.to_numpy(np.float32)[:1], options={"zipmap": False}
    )
    (folder / "m.onnx").write_bytes(graph.SerializeToString())
    return folder / "m.onnx"


def test_onnx_classes_are_the_committees_and_not_its_members(tmp_path):
    model = StackingClassifier([("only", LogisticRegression())], cv=2).fit(X.to_numpy(), Y + 1)
    scoring = load(as_onnx(model, tmp_path), X, model=ONE)
    assert_own(scoring, model.predict_proba(X.to_numpy())[:, 0], caveat="their order was assumed")


def test_an_svm_that_scores_pairs_of_classes_is_refused(tmp_path):
    model = SVC(decision_function_shape="ovo").fit(X.to_numpy(), X.age // 27)
    for form in (model, as_onnx(model, tmp_path)):
        assert "one against one" in refusal(form, X, model=ONE)
    model.set_params(decision_function_shape="ovr")
    np.testing.assert_allclose(load(model, X, model=ONE).scores, model.decision_function(X.to_numpy())[:, 1])


def test_none_behind_an_imputer_is_a_level(tmp_path):
    frame = pd.DataFrame({"job": pd.Series([None if y else "clerk" for y in Y], dtype=object)})
    model = make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder(), LogisticRegression()).fit(
        frame, Y
    )
    own = model.predict_proba(frame)[:, 1]
    assert_own(load(model, frame, model=ONE), own)
    frame.assign(age=X.age).to_csv(tmp_path / "d.csv", index=False)
    assert_own(load(model, tmp_path / "d.csv", model=ONE), own, caveat="given None for every missing value")


def test_a_pipeline_of_one_text_column():
    notes = TABLE.city + " " + TABLE.sex
    model = make_pipeline(make_union(CountVectorizer()), LogisticRegression()).fit(notes, Y)
    scoring = load(model, TABLE.assign(notes=notes), model=ONE | {"inputs": ["notes"]})
    assert_own(scoring, model.predict_proba(notes)[:, 1])
