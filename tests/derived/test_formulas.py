import numpy as np
import pandas as pd
import pytest

from reportgen.derived.evaluation import FormulaError
from reportgen.derived.rules import learn_rule
from reportgen.errors import InputError
from reportgen.spec.formula import parse_formula
from reportgen.spec.loading import as_spec

NAN = np.nan
TABLE = pd.DataFrame(
    {
        "debt": [10.0, 30, 0, NAN],
        "net pay": np.array([30, 0, 100, 120], dtype=np.int8),
        "sex": pd.Categorical(["Male", "Female", None, "Male"]),
        "owner": pd.Categorical([True, False, True, False]),
        "opened": pd.to_datetime(["2020-01-01", "2020-01-11", "2020-02-01", "2021-01-01"]),
    }
)


def rule_for(text, values, table=TABLE):
    return learn_rule("new", parse_formula(text), table.assign(new=values))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("debt / `net pay`", [0.33, NAN, 0, NAN]),
        ("debt / `net pay`", [1 / 3, np.inf, 0, NAN]),
        ("fill(100 * debt / `net pay`, -1)", [33, -1, 0, -1]),
        ("1 + `net pay`^2", [901, 1, 10001, 14401]),
        ("LOG1P(max(debt, 10))", np.log(np.array([11, 31, 11, NAN], dtype=np.float32))),
        ('sex == "male"', [1, 0, 0, 1]),
        ('sex == "Male"', [1, 0, NAN, 1]),
        ("sex not in ['Male', 'Other'] & debt > 5", pd.Categorical([False, True, False, False])),
        ("0 < debt <= 10 or missing(debt)", [1, 0, 0, 1]),
        ("where(owner, 'own', 'rent')", pd.Categorical(["own", "rent", "own", "rent"])),
        ("owner == 'yes'", [1, 0, 1, 0]),
        ("opened - 18262", [0, 10, 31, 366]),
        ("round(clip(`net pay`, 14, 104), -1) // 10", [3, 1, 10, 10]),
        ("lookup(sex)", [0.4, -0.3, 0, 0.4]),
    ],
)
def test_a_formula_gives_the_column_in_its_own_type(text, values):
    expected = pd.Series(values)
    pd.testing.assert_series_equal(rule_for(text, values).compute(TABLE), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "cannot be read") for text in ("debt.real", "debt[0]", "[x for x in debt]", "lambda: debt")),
        *(
            (text, "cannot be read")
            for text in ("net pay / 2", "sex = 'Male'", "debt # half", "", "f'{debt}'")
        ),
        ("open('notes.txt')", "no function 'open'"),
        ("sqrtt(debt)", "sqrt"),
        ("clip(debt, 1)", "takes 3 arguments"),
        ("2 * lookup(sex)", "whole formula"),
        ("3", "names no column"),
        ("debt" + "+1" * 300, "nests"),
        ("debt" + " " * 3000 + "+ 1", "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_other_text_is_refused_when_the_spec_is_read(text, message):
    with pytest.raises(InputError, match=message):
        as_spec({"model": {}, "data": {}, "derived": {"new": text}})


def test_a_cycle_is_refused():
    derived = {"dti": "debt / income", "debt": "dti * income"}
    with pytest.raises(InputError, match="'dti' would follow from itself, by way of 'debt'"):
        as_spec({"model": {}, "data": {}, "derived": derived})


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        ("debt / 3", [3.33, 10, 0.01, NAN], "in 1 of 4 rows"),
        ("debt / 10", [1, 3, 0, 0], "Use `fill`"),
        ("sex * 2", [1, 2, 3, 4], "'sex' holds levels"),
        ("9 ** 9 ** 9 ** 9 + debt", [1, 2, 3, 4], "does not reproduce"),
        ("lookup(sex)", [1, 2, 3, 4], "does not follow from 'sex' alone"),
    ],
)
def test_a_formula_must_reproduce_its_column(text, values, message):
    with pytest.raises(FormulaError, match=message):
        rule_for(text, values)


def test_an_export_may_round_the_sources_too():
    age = np.random.default_rng(0).uniform(20, 80, 200)
    table = pd.DataFrame({"age": age.round(2)})
    assert rule_for("age ** 2", (age**2).round(2), table).sources == ("age",)
    with pytest.raises(FormulaError):
        rule_for("age ** 2 + 2", (age**2).round(2), table)


def test_a_lookup_of_a_column_without_repeats_needs_a_pattern():
    x, unrelated = np.random.default_rng(0).random((2, 100))
    with pytest.raises(FormulaError, match="cannot confirm"):
        rule_for("lookup(x)", unrelated, pd.DataFrame({"x": x}))


def test_a_narrow_column_widens_for_a_value_that_does_not_fit():
    rule = rule_for("`net pay` + 1", TABLE["net pay"] + np.int8(1))
    assert rule.compute(pd.DataFrame({"net pay": [300]})).tolist() == [301]


def test_between_seen_values_a_lookup_follows_a_curve_or_takes_the_nearest_band():
    table, asked = pd.DataFrame({"x": np.arange(0.0, 100, 2)}), pd.DataFrame({"x": [7, 49.5, 500]})
    assert rule_for("lookup(x)", 3 * table.x, table).compute(asked).tolist() == [21, 148.5, 294]
    assert rule_for("lookup(x)", table.x // 50, table).compute(asked).tolist() == [0, 1, 1]
