import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.intake.applicants import INPUTS, LEVELS, applicants, approved, load, refusal, with_categories
from tests.models.fitted import assert_reproduces, pipeline

TABLE = applicants()
FRAME, Y = with_categories(TABLE), approved(TABLE)
APPROVED = {"positive_class": "approved"}


@pytest.fixture
def lightgbm():
    return pytest.importorskip("lightgbm")


@pytest.fixture
def xgboost():
    return pytest.importorskip("xgboost", minversion="3.1")


@pytest.fixture
def catboost():
    return pytest.importorskip("catboost")


def light(lightgbm, **options):
    return lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, min_data_per_group=5, n_jobs=1, **options)


def test_lightgbm_wrapper_and_native_file(lightgbm, tmp_path):
    model = light(lightgbm).fit(FRAME, TABLE.status)
    expected = model.predict_proba(FRAME)
    inputs = assert_reproduces(expected[:, 0], TABLE, tmp_path, model, **APPROVED)
    assert inputs.predictor.inputs == tuple(INPUTS)  # and not LightGBM's `my_inc`
    file = tmp_path / "model.txt"
    file.write_bytes(model.booster_.model_to_string().replace("\n", "\r\n").encode())
    inputs = assert_reproduces(expected[:, 1], TABLE, tmp_path, path=file, positive_class="denied")
    assert isinstance(inputs.predictor.estimator, lightgbm.Booster)
    assert inputs.model.notes == ["The model stores no labels. Its class 1 is taken to be 'denied'."]


def test_lightgbm_lists_of_levels_find_their_columns(lightgbm):
    frame = FRAME.assign(
        sex=FRAME.sex.cat.as_ordered(),
        plan=TABLE.plan,
        only=pd.Categorical(["x"] * len(FRAME)),
        last=TABLE.age % 2,
    )
    model = light(lightgbm).fit(frame, Y, categorical_feature=["city", "plan"])
    inputs = load(model.booster_, frame.astype({"sex": str, "city": object, "only": str}))
    np.testing.assert_allclose(inputs.scores, model.predict_proba(frame)[:, 1])
    assert [name for name, kind in inputs.dataset.table.dtypes.items() if kind == "category"] == [
        *LEVELS,
        "only",
    ]


@pytest.mark.parametrize("front", ["one-hot", "passthrough", "own step"])
def test_lightgbm_in_a_pipeline(lightgbm, front, tmp_path):
    passing = make_column_transformer((SimpleImputer(), ["age"]), remainder="passthrough")
    model, frame = {
        "one-hot": (pipeline(light(lightgbm)), TABLE[INPUTS]),
        "passthrough": (make_pipeline(passing.set_output(transform="pandas"), light(lightgbm)), FRAME),
        "own step": (make_pipeline(FunctionTransformer(with_categories), light(lightgbm)), TABLE[INPUTS]),
    }[front]
    model.fit(frame, TABLE.status)
    assert_reproduces(model.predict_proba(frame)[:, 0], TABLE, tmp_path, model, **APPROVED)


def test_lightgbm_regression_and_multiclass_boosters(lightgbm):
    regressor = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1).fit(FRAME, TABLE.age)
    for model in (regressor, regressor.booster_):
        inputs = load(model, TABLE)
        np.testing.assert_allclose(inputs.scores, regressor.predict(FRAME))
        assert inputs.model.task == "regression"
    several = light(lightgbm).fit(FRAME, TABLE.age % 3)
    scores = load(several.booster_, TABLE, model={"positive_class": 2}).scores
    np.testing.assert_allclose(scores, several.predict_proba(FRAME)[:, 2])
    assert "never guessed" in refusal(several.booster_, TABLE)


def test_a_truncated_lightgbm_file_is_refused(lightgbm, tmp_path):
    (tmp_path / "m.txt").write_text(light(lightgbm).fit(FRAME, Y).booster_.model_to_string()[:2000])
    assert "incomplete" in refusal(None, TABLE, model={"path": tmp_path / "m.txt"})


@pytest.mark.parametrize("name", ["m.joblib", "m.json", "m.ubj"])
def test_xgboost_after_early_stopping(xgboost, name, tmp_path):
    model = xgboost.XGBClassifier(
        enable_categorical=True, early_stopping_rounds=5, learning_rate=0.8, n_jobs=1
    )
    model.fit(FRAME[:300], Y[:300], eval_set=[(FRAME[300:], Y[300:])], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    joblib.dump(model, tmp_path / name) if name == "m.joblib" else model.save_model(tmp_path / name)
    table = TABLE.assign(status=Y)
    assert_reproduces(
        model.predict_proba(FRAME)[:, 1], table, tmp_path, path=tmp_path / name, positive_class=1
    )


@pytest.mark.parametrize("cities", [["Bern", "Genève", "Zürich", "Łódź"], ["北京", "大阪", "東京", "서울"]])
def test_xgboost_with_levels_that_are_not_ascii(xgboost, cities):
    table = TABLE.assign(
        city=TABLE.city.map(dict(zip(sorted(TABLE.city.dropna().unique()), cities, strict=True)))
    )
    model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True).fit(with_categories(table), Y)
    expected = model.predict_proba(with_categories(table))[:, 1]
    np.testing.assert_allclose(load(model, table, model={"positive_class": 1}).scores, expected)
    part = table.city != cities[-1]
    assert "order" in refusal(model, table[part], model={"positive_class": 1})
    inputs = load(model, table[part], model={"positive_class": 1}, features={"city": {"order": cities}})
    np.testing.assert_allclose(inputs.scores, expected[part])


@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_xgboost_multiclass_booster(xgboost, objective):
    model = xgboost.XGBClassifier(n_estimators=3, objective=objective).fit(TABLE[["age"]], TABLE.age % 3)
    scores = load(model.get_booster(), TABLE, model={"positive_class": 2}).scores
    np.testing.assert_allclose(scores, model.predict_proba(TABLE[["age"]])[:, 2], atol=1e-6)


def test_xgboost_on_an_array(xgboost):
    array = TABLE[["my inc", "age"]].to_numpy()
    model = xgboost.XGBRegressor(n_estimators=3).fit(array, Y)
    for form in (model, model.get_booster()):
        np.testing.assert_allclose(
            load(form, TABLE, model={"inputs": ["my inc", "age"]}).scores, model.predict(array)
        )


def cat(catboost, frame, target, kind="CatBoostClassifier", **options):
    settings = {"iterations": 30, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return getattr(catboost, kind)(cat_features=LEVELS, **settings, **options).fit(frame, target)


@pytest.mark.parametrize("blank", ["nan", "missing"])
def test_catboost_wrapper_and_native_file(catboost, blank, tmp_path):
    frame = TABLE[INPUTS].fillna({"city": blank})
    model = cat(catboost, frame, TABLE.status)
    model.save_model(tmp_path / "m.cbm")
    expected = model.predict_proba(frame)[:, 0]
    assert_reproduces(expected, TABLE, tmp_path, model, **APPROVED)
    inputs = assert_reproduces(expected, TABLE, tmp_path, path=tmp_path / "m.cbm", **APPROVED)
    assert f"In 'city', the model was given {blank!r} for a missing value." in inputs.data.repairs
    as_floats = TABLE.assign(plan=TABLE.plan.astype(float))
    np.testing.assert_allclose(load(model, as_floats, model=APPROVED).scores, expected)


def test_catboost_levels_that_it_never_saw_are_counted(catboost):
    table = applicants(gaps=False)
    model = cat(catboost, table[INPUTS], table.status)
    notes = load(model, table.replace({"city": {"Zug": "Chur"}}), model=APPROVED).data.notes
    assert f"1 level of 'city' ('Chur'), found in {(table.city == 'Zug').sum()} rows" in notes[0]
    assert "never saw: 'M' and 'F'" in refusal(
        model, table.assign(sex=["M", "M", "M", "F"] * 100), model=APPROVED
    )


@pytest.mark.parametrize("loss", ["RMSE", "Poisson"])
def test_catboost_regression_file(catboost, loss, tmp_path):
    table = applicants(gaps=False)
    model = cat(catboost, table[INPUTS], table.age / 20, "CatBoostRegressor", loss_function=loss)
    model.save_model(tmp_path / "m.cbm")
    inputs = load(None, table, model={"path": tmp_path / "m.cbm"})
    np.testing.assert_allclose(inputs.scores, model.predict(table[INPUTS]))
    assert inputs.model.task == "regression"
