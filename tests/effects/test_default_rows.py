import numpy as np
import pandas as pd
import pytest

from reportgen.intake.scored_data import curve_rows
from reportgen.spec.loading import as_spec
from tests.checks.audits import of_model, people


@pytest.mark.parametrize(
    ("effects", "rows", "features", "expected"),
    [
        ({}, 4000, 10, 4000),
        ({}, 4001, 10, 2000),
        ({"sample_rows": "Auto"}, 5000, 400, 2000),
        ({"sample_rows": 2000}, 5000, 2, 2000),
        ({"sample_rows": "all"}, 5000, 400, 5000),
    ],
)
def test_the_default_takes_every_row_while_that_is_cheap(effects, rows, features, expected):
    spec = as_spec({"effects": effects}, ["model", "data"])
    assert curve_rows(spec, rows, features) == expected


def test_the_seed_moves_no_estimate_of_a_cause_in_a_modest_table():
    def model(rows):
        return np.tanh(rows.income - (rows.age >= 60) - 0.5 * (rows.sex == "Female"))

    def estimates(seed):
        checks = {"adverse_trend": True, "direct_effect": True}
        inputs, table = ["age", "sex", "income"], people(17_000)  # too many for ICE to take them all
        found = of_model(model, table, inputs, ["age", "sex"], "none", checks=checks, features=[], seed=seed)
        parts = [part.estimate.value for gap in found.gaps for part in gap.contributions]
        return pd.Series([*parts, *(one.estimate.value for one in found.findings)]).dropna().tolist()

    first = estimates(0)
    assert len(first) > 10 and estimates(1) == pytest.approx(first, rel=1e-9)
