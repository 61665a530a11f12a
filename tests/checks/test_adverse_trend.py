import re

import numpy as np
import pytest
from scipy.special import expit

from tests.checks.audits import finding, flags, of_model, people

TABLE = people()
TREND, RANGE = "adverse_trend/age/age/-", "adverse_trend/age/age/62 and over/protected_range"


def trends(effect, table=TABLE, options=None, **spec):
    def model(rows):
        return 10 * rows.income + effect(rows)

    inputs = [name for name in ("age", "income", "tenure") if name in table]
    return of_model(model, table, inputs, {"age": options or {}}, "adverse_trend", **spec)


@pytest.mark.parametrize("fraction", [0, 1], ids=["whole years", "fractions"])
def test_a_cliff_is_located_and_measured(fraction):
    table = TABLE.assign(age=TABLE.age + fraction * np.random.default_rng(1).random(len(TABLE)))
    flag = finding(trends(lambda rows: -12 * (rows.age >= 57), table), TREND)
    assert (flag.severity, flag.region.label) == ("high", "falls 12 at 57")
    assert flag.estimate.value == pytest.approx(12)
    assert flag.people_affected == (table.age >= 57).sum()
    assert flag.threshold == pytest.approx(0.2 * (10 * table.income - 12 * (table.age >= 57)).std(ddof=0))
    assert np.ptp(flag.chart.series[0].curve.y) == pytest.approx(12)


def test_a_probability_falls_in_points():
    def model(rows):
        return 0.3 + 0.4 * expit(rows.income) - 0.12 * (rows.age >= 60)

    found = of_model(model, TABLE, ["age", "income"], ["age"], "adverse_trend", {"output": "probability"})
    assert "falls 12 points at age 60" in finding(found, TREND).summary


def test_a_cliff_on_a_slight_slope_has_one_size_and_one_place():
    flag = finding(trends(lambda rows: -12 * (rows.age >= 57) - 0.025 * rows.age), TREND)
    assert "falls 13, mostly at age 57," in flag.summary
    assert (flag.region.label, round(flag.estimate.value)) == ("falls 13, mostly at 57", 13)


def test_a_slow_decline_is_the_gap_between_the_first_and_last_fifths():
    flag, ages = finding(trends(lambda rows: -0.1 * rows.age), TREND), np.sort(TABLE.age)
    assert flag.estimate.value == pytest.approx(0.1 * (ages[-400:].mean() - ages[:400].mean()), rel=1e-3)
    assert flag.status == "flagged"
    assert " at " not in flag.region.label


def test_the_fall_between_two_named_ages_is_the_models_own():
    def effect(age):
        return -9 * np.clip((age - 22) / 4, 0, 1) - 0.08 * age

    flag = finding(trends(lambda rows: effect(rows.age)), TREND)
    stated = float(re.search(r"falls ([\d.]+) as age goes", flag.summary)[1])
    assert stated == pytest.approx(effect(flag.region.start) - effect(flag.region.end), rel=0.05)
    assert stated > 1.15 * flag.estimate.value and "as an average over" in flag.summary


def test_a_narrow_dip_is_found_by_the_narrow_window():
    flag = finding(trends(lambda rows: -6 * rows.age.between(50, 53)), TREND)
    assert (flag.status, flag.measure) == ("flagged", "largest sharp adverse change")
    assert flag.estimate.value == pytest.approx(6)


@pytest.mark.parametrize(
    ("favorable", "protected", "expected"),
    [
        ("high", "high", []),
        ("low", "high", [TREND]),
        ("high", "low", [TREND]),
        ("low", "low", []),
        ("high", "both", [f"{TREND}/low_end"]),
    ],
)
def test_what_is_adverse_depends_on_what_is_favorable_and_who_is_protected(favorable, protected, expected):
    found = trends(
        lambda rows: 8 * (rows.age >= 35), options={"protected": protected}, outcome={"favorable": favorable}
    )
    assert flags(found) == expected
    assert expected or finding(found, TREND).status == "clear"


def test_a_drop_where_nobody_is_is_no_finding():
    table = TABLE.assign(tenure=(TABLE.age - 18) * np.random.default_rng(1).uniform(0.5, 1, len(TABLE)))
    found = trends(lambda rows: -50 * ((rows.age > 55) & (rows.tenure < 10)), table)
    assert finding(found, TREND).status == "clear"


def test_the_elderly_are_compared_with_the_most_favored_ages_not_the_average():
    def effect(rows):
        return 6 * rows.age.between(41, 61) + 3 * (rows.age >= 62)

    assert effect(TABLE[TABLE.age < 62]).mean() == pytest.approx(3, abs=0.2)
    flag = finding(trends(effect, options={"protected_from": 62}), RANGE)
    assert (flag.status, flag.estimate.value) == ("flagged", pytest.approx(3))
    assert flag.people_affected == (TABLE.age >= 62).sum()


def test_too_few_elderly_are_inconclusive_and_none_are_not_applicable():
    for elderly, status in ((10, "inconclusive"), (0, "not_applicable")):
        table = TABLE[(TABLE.age < 62) | ((TABLE.age >= 62).cumsum() <= elderly)]
        assert finding(trends(lambda rows: 0, table, {"protected_from": 62}), RANGE).status == status


def test_a_code_for_an_unknown_age_is_not_an_old_age():
    table = TABLE.assign(age=TABLE.age.mask(TABLE.index % 5 == 0, 999))
    found = trends(lambda rows: -20 * (rows.age == 999), table, {"unknown": [999]})
    assert finding(found, TREND).status == "clear"


def test_weights_decide_how_wide_a_window_is():
    table = TABLE.assign(w=np.where(TABLE.age >= 70, 0.1, 1))
    share = table.w[table.age >= 70].sum() / table.w.sum()
    flag = finding(trends(lambda rows: -20 * (rows.age >= 70), table, data={"weight": "w"}), TREND)
    assert flag.estimate.value == pytest.approx(20 * share / 0.05)


@pytest.mark.parametrize(("expected", "status"), [("increasing", "clear"), ("decreasing", "flagged")])
def test_a_feature_is_held_to_its_expected_direction_whatever_is_favorable(expected, status):
    features = {"income": {"expect_output": expected}}
    found = trends(lambda rows: 0, features=features, outcome={"favorable": "low"})
    assert finding(found, "adverse_trend/-/income/-").status == status


def test_a_threshold_in_the_spec_is_in_the_outputs_units():
    checks = {"adverse_trend": {"threshold": 13, "source": "Policy 7"}}
    clear = finding(trends(lambda rows: -12 * (rows.age >= 57), checks=checks), TREND)
    assert (clear.status, clear.threshold, clear.threshold_source) == ("clear", 13, "Policy 7")


def test_codes_and_attributes_that_are_not_inputs_have_no_trend():
    table = TABLE.assign(sex=(TABLE.sex == "Male") + 1)
    found = of_model(
        lambda rows: rows.income - rows.sex, table, ["sex", "income"], ["sex", "age"], "adverse_trend"
    )
    assert [one.status for one in found.findings] == ["not_applicable"] * 2
