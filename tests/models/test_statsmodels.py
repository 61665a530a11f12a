import numpy as np
import pytest

from tests.intake.applicants import applicants, approved, load
from tests.models.fitted import assert_reproduces

sm = pytest.importorskip("statsmodels.api")
smf = pytest.importorskip("statsmodels.formula.api")
TABLE = applicants(gaps=False)
TERMS = "np.log(age) + sex + Q('my inc') + C(city, Treatment('Zug')) + C(plan)"


def test_a_formula_saved_to_a_file(tmp_path):
    fitted = smf.logit(f"y ~ {TERMS}", TABLE.assign(y=approved(TABLE))).fit(disp=0)
    fitted.save(tmp_path / "m.pickle")
    assert_reproduces(
        fitted.predict(TABLE), TABLE, tmp_path, path=tmp_path / "m.pickle", positive_class="approved"
    )


def test_a_formula_read_by_formulaic(monkeypatch):
    pytest.importorskip("statsmodels", minversion="0.15")
    pytest.importorskip("formulaic")
    monkeypatch.setattr("statsmodels.formula.options.formula_engine", "formulaic")
    fitted = smf.ols("age ~ sex + city + C(plan)", TABLE).fit()
    inputs = load(fitted, TABLE.assign(sex=TABLE.sex.str.upper()))
    np.testing.assert_allclose(inputs.scores, fitted.predict(TABLE))


def test_a_binomial_glm_on_text_predicts_the_first_label():
    fitted = smf.glm(f"status ~ {TERMS}", TABLE, family=sm.families.Binomial()).fit()
    inputs = load(fitted, TABLE, model={"positive_class": "denied"}, data={"target": "status"})
    np.testing.assert_allclose(inputs.scores, 1 - fitted.predict(TABLE))
    assert inputs.scores[inputs.dataset.target == 1].mean() > 0.7


def test_an_array_model_gets_its_order_and_its_constant():
    fitted = sm.OLS(TABLE["my inc"], sm.add_constant(TABLE[["plan", "age"]])).fit()
    inputs = load(fitted, TABLE)
    np.testing.assert_allclose(inputs.scores, fitted.fittedvalues)
    expected = fitted.params["const"] + fitted.params["plan"] * TABLE.plan + fitted.params["age"] * 40
    np.testing.assert_allclose(inputs.predictor(inputs.dataset.table.assign(age=40)), expected)


def test_a_multinomial_model():
    fitted = smf.mnlogit("plan ~ age + sex", TABLE).fit(disp=0)
    np.testing.assert_allclose(
        load(fitted, TABLE, model={"positive_class": 20}).scores, fitted.predict(TABLE)[2]
    )


def test_rows_that_it_cannot_score_are_left_out_and_counted():
    table = applicants()
    fitted = smf.ols("age ~ Q('my inc') + city", table).fit()
    inputs = load(fitted, table)
    np.testing.assert_allclose(inputs.scores, fitted.fittedvalues)
    assert [entry.rows for entry in inputs.data.left_out] == [len(table) - fitted.nobs]
