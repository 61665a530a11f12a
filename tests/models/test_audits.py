"""Every family, from its file to a result whose numbers are checked against the library's own predictions."""

import pickle
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from reportgen import run_audit
from tests.intake.applicants import (
    INPUTS,
    LEVELS,
    NUMBERS,
    applicants,
    approved,
    load,
    messy,
    with_categories,
)
from tests.models.fitted import pipeline

TABLE = applicants(150)
Y = approved(TABLE)
TYPES = with_categories(TABLE).dtypes
needs = pytest.importorskip


def second(method, prepare=lambda table: table[INPUTS]):
    return lambda table: method(prepare(table))[:, 1]


def typed(table):
    return table[INPUTS].astype(TYPES)


def pickled(model, folder, prepare=lambda table: table[INPUTS]):
    joblib.dump(model.fit(prepare(TABLE), Y), folder / "m")
    return {"path": folder / "m"}, second(model.predict_proba, prepare)


def forest(folder):
    return pickled(pipeline(RandomForestClassifier(5, random_state=0)), folder)


def calibrated(folder):
    return pickled(CalibratedClassifierCV(pipeline(), cv=2), folder)


def dummies(folder):
    def encoded(table):
        return pd.get_dummies(typed(table), drop_first=True)

    return pickled(needs("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1), folder, encoded)


def skops(folder):
    model = pipeline().fit(TABLE[INPUTS], Y)
    needs("skops.io").dump(model, folder / "m")
    return {"path": folder / "m", "trusted_types": ["numpy.dtype"]}, second(model.predict_proba)


def lightgbm_text(folder):
    model = needs("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1).fit(typed(TABLE), Y)
    model.booster_.save_model(folder / "m")
    return {"path": folder / "m"}, second(model.predict_proba, typed)


def xgboost_json(folder):
    model = (
        needs("xgboost", "3.1").XGBClassifier(n_estimators=5, enable_categorical=True).fit(typed(TABLE), Y)
    )
    model.save_model(folder / "m.json")
    return {"path": folder / "m.json"}, second(model.predict_proba, typed)


def xgboost_behind_a_cast(folder):
    model = needs("xgboost", "3.1").XGBClassifier(n_estimators=5, enable_categorical=True)
    source, _ = pickled(make_pipeline(FunctionTransformer(with_categories), model), folder)
    return source, second(model.predict_proba, typed)


def catboost_cbm(folder):
    def filled(table):
        return table[INPUTS].fillna({"city": "missing"})

    model = needs("catboost").CatBoostClassifier(5, cat_features=LEVELS, verbose=0, allow_writing_files=False)
    model.fit(filled(TABLE), Y).save_model(folder / "m")
    return {"path": folder / "m"}, second(model.predict_proba, filled)


def onnx(folder):
    def single(table):
        filled = table[INPUTS].fillna({"city": ""})
        return filled.astype(dict.fromkeys(NUMBERS, np.float32) | {"sex": object, "city": object})

    needs("onnxruntime")
    model = pipeline().fit(single(TABLE), Y)
    (folder / "m.onnx").write_bytes(needs("skl2onnx").to_onnx(model, single(TABLE)[:1]).SerializeToString())
    return {"path": folder / "m.onnx"}, second(model.predict_proba, single)


def statsmodels(folder):
    formula = "y ~ age + sex + Q('my inc') + city + C(plan)"
    model = needs("statsmodels.formula.api").logit(formula, TABLE.assign(y=Y)).fit(disp=0)
    model.save(folder / "m")
    return {"path": folder / "m"}, model.predict


def mlflow_folder(folder):
    """With the keys that MLflow writes; test_saved.py has MLflow itself write them."""
    model = pipeline().fit(TABLE[INPUTS], Y)
    (folder / "m").mkdir()
    (folder / "m" / "model.pkl").write_bytes(pickle.dumps(model))
    (folder / "m" / "MLmodel").write_text("flavors:\n  sklearn: {pickled_model: model.pkl, code: null}\n")
    return {"path": folder / "m"}, second(model.predict_proba)


def function(folder):
    code = (
        "lambda f: f['age'] / 200 + (f['sex'] == 'Male') / 4 + (f['city'] == 'Zug') * (f['plan'] == 10) / 5"
    )
    (folder / "scoring.py").write_text(f"predict = {code}")
    return {"callable": f"{folder / 'scoring.py'}:predict", "inputs": INPUTS}, eval(code)


FAMILIES = [forest, calibrated, dummies, skops, lightgbm_text, xgboost_json, xgboost_behind_a_cast]
FAMILIES += [catboost_cbm, onnx, statsmodels, mlflow_folder, function]


@pytest.mark.parametrize("family", FAMILIES)
def test_an_audit_of_a_messy_export_gives_the_models_own_numbers(family, tmp_path):
    source, predict = family(tmp_path)
    messy(TABLE.assign(status=Y)).to_csv(tmp_path / "d.csv", index=False, sep=";")
    spec = {
        "model": source | {"positive_class": 1},
        "data": {"path": tmp_path / "d.csv", "target": "status"},
        "outcome": {"favorable": "high", "threshold": 0.45},
        "features": {"age": {"grid": [25, 45, 70]}, "city": {}},
        "sensitive_attributes": ["sex"],
        "effects": {"auto_pairs": 0, "interaction_features": 0},
        "checks": {"proxy": False},
    }
    result = run_audit(spec, jobs=1)
    table = TABLE.dropna() if family is statsmodels else TABLE
    close = partial(np.testing.assert_allclose, atol=1e-5)
    age, city = sorted(result.effects, key=lambda effect: effect.feature)
    close(age.pdp.y, [np.mean(predict(table.assign(age=value))) for value in (25, 45, 70)])
    zug = [level.title() for level in city.pdp.x].index("Zug")
    close(city.pdp.y[zug], np.mean(predict(table.assign(city="Zug"))))
    rates = (pd.Series(np.asarray(predict(table)), table.sex) >= 0.45).groupby("sex").mean()
    assert {row.group.title(): row.selection_rate.value for row in result.groups} == pytest.approx(
        dict(rates)
    )
    assert [finding.summary for finding in result.findings if finding.status == "error"] == []


def test_xgboost_behind_a_cast_answers_for_a_level_that_is_missing_in_every_row(tmp_path):
    source, predict = xgboost_behind_a_cast(tmp_path)
    inputs = load(None, TABLE, model=source | {"positive_class": 1})
    gaps = TABLE.city.isna()
    np.testing.assert_allclose(inputs.predictor(inputs.dataset.table[gaps]), predict(TABLE)[gaps])
