"""Offsets, exposures, and formulas beyond plain sums. Each is held to the model's fitted values."""

import numpy as np
import pandas as pd
import pytest

from tests.intake.applicants import applicants, load, refusal

sm = pytest.importorskip("statsmodels.api")
smf = pytest.importorskip("statsmodels.formula.api")
ordinal = pytest.importorskip("statsmodels.miscmodels.ordinal_model")
TABLE = applicants().rename(columns={"my inc": "income", "plan": "years"})
TABLE["claims"] = np.random.default_rng(0).poisson(TABLE.years * TABLE.age / 200)


@pytest.mark.parametrize("given", [{"exposure": TABLE.years}, {"offset": np.log(TABLE.years)}])
@pytest.mark.parametrize("emptied", [False, True])
def test_an_exposure_is_an_input(given, emptied, tmp_path):
    fitted = smf.glm("claims ~ age + income", TABLE, family=sm.families.Poisson(), **given).fit()
    own = fitted.fittedvalues.to_numpy()
    fitted.save(tmp_path / "m.pickle", remove_data=emptied)
    scoring = load(tmp_path / "m.pickle", TABLE)
    np.testing.assert_allclose(scoring.scores, own)
    rows = scoring.dataset.table
    np.testing.assert_allclose(scoring.predictor(rows.assign(years=2 * rows.years)), 2 * own)


def test_an_exposure_that_is_no_column_is_refused():
    by_formula = smf.poisson("claims ~ age", TABLE, exposure=TABLE.years / 12)
    by_array = sm.Poisson(TABLE.claims, sm.add_constant(TABLE[["age"]]), exposure=TABLE.years)
    for model in (by_formula, by_array):
        assert "passes `exposure=`" in refusal(model.fit(disp=0), TABLE)


@pytest.mark.parametrize(
    "terms", ["income.fillna(0) + income.isna()", "Diff + C(sex, Sum)", "I(age - cutoff)"]
)
def test_valid_formulas_keep_every_row(terms):
    table, cutoff = TABLE.assign(Diff=TABLE.age - 40), 40  # noqa: F841 - the formula reads it
    fitted = smf.ols(f"claims ~ {terms}", table).fit()
    np.testing.assert_allclose(load(fitted, table).scores, fitted.fittedvalues)


@pytest.mark.parametrize("by_formula", [True, False])
def test_an_ordered_model(by_formula):
    table = TABLE.assign(risk=pd.cut(TABLE.claims, [-1, 1, 3, 99], labels=["low", "mid", "high"]))
    if by_formula:
        model = ordinal.OrderedModel.from_formula("risk ~ years + sex", table)
    else:
        model = ordinal.OrderedModel(table.risk, table[["years"]])
    fitted = model.fit(method="bfgs", disp=0)
    scoring = load(fitted, table, model={"positive_class": "high"})
    np.testing.assert_allclose(scoring.scores, fitted.predict()[:, 2])


def test_a_dispersion_parameter_is_no_input():
    fitted = sm.NegativeBinomial(TABLE.claims, sm.add_constant(TABLE[["age"]])).fit(disp=0)
    np.testing.assert_allclose(load(fitted, TABLE).scores, fitted.predict())


@pytest.mark.filterwarnings("ignore")
def test_a_model_that_needs_more_than_its_inputs_is_refused():
    inflation = sm.add_constant(TABLE[["years"]])
    model = sm.ZeroInflatedPoisson(TABLE.claims, sm.add_constant(TABLE[["age"]]), exog_infl=inflation)
    assert "its inputs alone" in refusal(model.fit(disp=0, maxiter=5), TABLE)
