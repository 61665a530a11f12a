"""Whether the recorded outcomes bear a flag out, in worlds where the answer is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from reportgen.checks.support.outcome_rows import support_of
from reportgen.stats import around
from tests.checks.audits import finding, of_model, people

DIRECT = "direct_effect/sex/sex/Female"
SEX = {"sex": {"reference": "Male"}}
PEOPLE = people(4000)


def female(rows):
    return (rows.sex == "Female").to_numpy().astype(float)


def with_outcomes(truth, table=PEOPLE, spread=0.5):
    return table.assign(outcome=truth(table) + np.random.default_rng(1).normal(0, spread, len(table)))


def audited(model, table, check="direct_effect", inputs=("income", "debt", "sex"), attributes=SEX, **spec):
    data = {"target": "outcome"} if "outcome" in table else {}
    return of_model(model, table, list(inputs), attributes, check, data=data | spec.pop("data", {}), **spec)


def merit(rows):
    return rows.income.to_numpy()


def penalty(rows):
    return merit(rows) - 0.5 * female(rows)


def scatter(rows):
    return merit(rows) + 0.6 * female(rows) * np.sin(997 * rows.debt.to_numpy())


@pytest.mark.parametrize(
    ("share", "support"), [(1, "in_outcomes"), (0.5, "in_outcomes"), (0, "not_in_outcomes")]
)
def test_the_slope_is_the_share_of_a_penalty_that_the_outcomes_hold(share, support):
    table = with_outcomes(lambda rows: merit(rows) - 0.5 * share * female(rows))
    flag = finding(audited(penalty, table), DIRECT)
    assert flag.support_slope.value == pytest.approx(share, abs=0.1)
    assert (flag.support, flag.is_noise) == (support, False)
    assert ("can be biased" in flag.support_text) == (support == "in_outcomes")


def test_a_score_is_put_on_the_scale_of_a_yes_or_no_outcome():
    table = PEOPLE.assign(outcome=(np.random.default_rng(1).random(4000) < expit(2 * penalty(PEOPLE))) * 1)
    keys = {"output": "score", "positive_class": 1}
    flag = finding(audited(lambda rows: 650 + 40 * penalty(rows), table, model_keys=keys), DIRECT)
    assert flag.support_slope.low < 1 < flag.support_slope.high < 1.3


def test_scatter_that_the_outcomes_lack_is_noise_and_stays_a_flag():
    flag = finding(audited(scatter, with_outcomes(merit)), DIRECT)
    assert (flag.status, flag.support) == ("flagged", "not_in_outcomes")
    assert (flag.is_noise, flag.noise_from) == (True, "sex")
    assert not finding(audited(scatter, with_outcomes(scatter)), DIRECT).is_noise


def test_a_steady_penalty_on_a_small_group_does_not_hide_in_the_noise_of_others():
    def model(rows):
        wave = np.sin(997 * rows.debt.to_numpy())
        return merit(rows) + (rows.race == "Black") * wave - 0.3 * (rows.race == "Asian")

    race = {"race": {"reference": "White"}}
    found = audited(model, with_outcomes(merit), inputs=("income", "debt", "race"), attributes=race)
    noise = [finding(found, f"direct_effect/race/race/{group}").is_noise for group in ("Black", "Asian")]
    assert noise == [True, False]


def test_a_penalty_under_wider_scatter_is_not_noise():
    def model(rows):
        return merit(rows) + female(rows) * (0.8 * np.sin(997 * rows.debt.to_numpy()) - 0.13)

    flag = finding(audited(model, with_outcomes(merit)), DIRECT)
    assert (flag.support, flag.is_noise) == ("not_in_outcomes", False)


@pytest.mark.parametrize(("size", "support"), [(0, "not_in_outcomes"), (0.8, "unknown")])
def test_a_faint_flag_takes_the_answer_of_its_input_unless_the_outcomes_show_a_penalty(size, support):
    def model(rows):
        wave = np.sin(997 * rows.debt.to_numpy())
        return merit(rows) + (rows.race == "Black") * wave + (rows.race == "Asian") * (0.25 * wave - 0.02)

    # Each person comes twice, with opposite errors, so that chance cannot move a slope.
    half = PEOPLE[:2000]
    expected = half.income - size * (half.race == "Asian")
    table = pd.concat([half.assign(outcome=expected + error) for error in (-2, 2)], ignore_index=True)
    race = {"race": {"reference": "White"}}
    found = audited(model, table, inputs=("income", "debt", "race"), attributes=race)
    flag = finding(found, "direct_effect/race/race/Asian")
    assert support_of(flag.support_slope) == "unknown"
    assert (flag.support, flag.is_noise) == (support, not size)


@pytest.mark.parametrize("is_real", [True, False])
@pytest.mark.parametrize(
    ("name", "harm"),
    [
        ("adverse_trend/age/age/-", lambda rows: 0.8 * (rows.age >= 60)),
        ("subgroup_divergence/sex/debt/Female", lambda rows: 0.6 * female(rows) * rows.debt),
        ("erratic_response/sex/debt/Female", lambda rows: female(rows) * np.sin(5 * rows.debt + rows.age)),
    ],
)
def test_each_kind_of_curve_is_judged_by_its_own_pattern(name, harm, is_real):
    table = with_outcomes(lambda rows: merit(rows) - is_real * harm(rows))
    inputs, attributes = ("income", "debt", "sex", "age"), SEX | {"age": {"bands": [60]}}
    found = audited(lambda rows: merit(rows) - harm(rows), table, name.split("/")[0], inputs, attributes)
    flag = finding(found, name)
    assert flag.support_slope.value == pytest.approx(float(is_real), abs=0.3)
    assert flag.support == ("in_outcomes" if is_real else "not_in_outcomes")
    assert flag.is_noise == (name.startswith("erratic") and not is_real)


@pytest.mark.parametrize(
    ("cause", "support"), [(female, "not_in_outcomes"), (lambda rows: rows.debt / 2, "in_outcomes")]
)
def test_a_proxy_is_judged_within_groups(cause, support):
    table = with_outcomes(
        lambda rows: merit(rows) - cause(rows), PEOPLE.assign(debt=PEOPLE.debt + 2 * female(PEOPLE))
    )
    found = audited(lambda rows: merit(rows) - rows.debt / 3, table, "proxy", ("income", "debt"))
    flag = finding(found, "proxy/sex/debt/Female")
    assert (flag.support, flag.is_noise) == (support, False)


@pytest.mark.parametrize(
    ("table", "data", "words"),
    [
        (PEOPLE, {}, "`data.target`"),
        (with_outcomes(penalty), {"used_in_training": True}, "was trained on these rows"),
        (with_outcomes(penalty, spread=0), {}, "its own results"),
        (with_outcomes(lambda rows: -penalty(rows)), {}, "not shown to predict"),
        (with_outcomes(merit, PEOPLE[:200], spread=3), {}, "too few"),
    ],
)
def test_an_unknown_answer_says_why(table, data, words):
    flag = finding(audited(penalty, table, data=data), DIRECT)
    assert (flag.support, flag.is_noise) == ("unknown", False)
    assert words in flag.support_text


@pytest.mark.parametrize(
    "estimator", [LinearRegression(), RandomForestRegressor(20, min_samples_leaf=5, random_state=0)]
)
def test_training_rows_are_noticed(estimator):
    def numbers(rows):
        return np.column_stack([rows.income, rows.debt, female(rows)])

    table = with_outcomes(penalty)
    training, fresh = table[:2000], table[2000:]
    estimator.fit(numbers(training), training.outcome)
    seen, unseen = (
        audited(lambda rows: estimator.predict(numbers(rows)), rows) for rows in (training, fresh)
    )
    assert (finding(seen, DIRECT).support, finding(unseen, DIRECT).support) == ("unknown", "in_outcomes")
    assert any("`data.used_in_training`" in line for line in unseen.not_tested)


def test_only_flags_about_the_model_have_support():
    found = audited(lambda rows: merit(rows) - female(rows), with_outcomes(penalty), check=None)
    assert finding(found, "outcome_disparity/sex/-/Female").status == "flagged"
    assert [one.id for one in found.findings if one.support] == [DIRECT]


def test_groups_that_are_only_probabilities_leave_it_unknown():
    table = with_outcomes(merit).assign(women=expit(3 * PEOPLE.debt), men=expit(-3 * PEOPLE.debt))
    sex = {"gender": {"probabilities": {"Female": "women", "Male": "men"}, "reference": "Male"}}
    found = audited(lambda rows: merit(rows) - rows.debt, table, "proxy", ("income", "debt"), sex)
    flag = finding(found, "proxy/gender/debt/Female")
    assert flag.support == "unknown"
    assert "only a probability" in flag.support_text


def test_patterns_too_faint_alone_are_shown_absent_together():
    def model(rows):
        return merit(rows) + 0.3 * female(rows) * (rows.debt + rows.tenure + rows.savings)

    # Each person comes twice, with opposite errors, so that chance cannot move a slope.
    half = PEOPLE[:1000].assign(tenure=PEOPLE.debt[1000:2000].array, savings=PEOPLE.debt[2000:3000].array)
    table = pd.concat([half.assign(outcome=half.income + error) for error in (-2, 2)], ignore_index=True)
    found = audited(model, table, "subgroup_divergence", ("income", "debt", "tenure", "savings", "sex"))
    flags = [one for one in found.findings if one.support]
    assert [(one.support, one.support_slope.high > 0.5) for one in flags] == [("not_in_outcomes", True)] * 3
    assert all("Taken together" in one.support_text for one in flags)


@pytest.mark.parametrize(
    ("slope", "error", "support"),
    [(0.4, 0.1, "in_outcomes"), (4, 1.7, "unknown"), (0.15, 0.05, "not_in_outcomes"), (0.1, 0.3, "unknown")],
)
def test_a_slope_needs_both_size_and_evidence(slope, error, support):
    assert support_of(around(slope, error)) == support
