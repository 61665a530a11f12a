import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.intake.applicants import LEVELS, applicants, load, messy, refusal

TABLE = applicants()
APPROVED = {"positive_class": "approved"}


def fitted(frame, model=None):
    return (model or LogisticRegression(max_iter=300)).fit(frame, TABLE.status)


@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"dummy_na": True}], ids=str)
def test_dummy_columns_are_made_from_the_tables_own(options):
    frame = pd.get_dummies(TABLE[["age", *LEVELS]], columns=LEVELS, **options)
    model = fitted(frame)
    scoring = load(model, messy(TABLE), model=APPROVED)
    np.testing.assert_allclose(scoring.scores, model.predict_proba(frame)[:, 0])
    assert [name.lower() for name in scoring.predictor.inputs] == ["age", *LEVELS]
    said = " ".join(scoring.data.repairs)
    assert "dummy columns, which were made from" in said
    assert ("no dummy column for 1 level of 'Sex'" in said) == ("drop_first" in options)


def test_lightgbm_stores_a_levels_space_as_an_underscore():
    frame = pd.get_dummies(TABLE[["my inc", "city"]])
    model = fitted(frame, pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=5, verbose=-1))
    np.testing.assert_allclose(load(model, TABLE, model=APPROVED).scores, model.predict_proba(frame)[:, 0])


@pytest.mark.parametrize("name", ["age_log", "age_65", "sex_M"])
def test_other_derived_columns_are_not_taken_for_dummies(name):
    model = fitted(pd.DataFrame({name: TABLE.age}))
    assert f"needs a column {name!r}" in refusal(model, TABLE, model=APPROVED)


def test_a_model_saved_without_its_encoder_is_told_from_a_slip_in_the_export():
    model = fitted(pd.DataFrame({"sex": TABLE.sex == "Male"}))
    assert "in a pipeline with its encoder" in refusal(model, TABLE, model=APPROVED)
