"""Groups known only as probabilities, against closed forms, statsmodels and groups that are known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from reportgen import run_audit
from reportgen.errors import InputError
from tests.checks.audits import ends, finding, of_model, of_scores, row

TWO = {"probabilities": {"White": "p_white", "Black": "p_black"}, "reference": "White"}
BLACK = "outcome_disparity/race/-/Black"


def applicants(rows=4000, rates=(0.7, 0.45), seed=0):
    """The decision depends on the group alone. `truth` holds that group."""
    rng = np.random.default_rng(seed)
    chance = rng.beta(0.4, 0.9, rows)
    black = rng.random(rows) < chance
    return pd.DataFrame(
        {
            "p_white": 1 - chance,
            "p_black": chance,
            "truth": np.where(black, "Black", "White"),
            "sex": rng.choice(["Female", "Male"], rows),
            "score": (rng.random(rows) < np.where(black, rates[1], rates[0])).astype(float),
            "y": (rng.random(rows) < np.where(black, 0.6, 0.8)).astype(int),
            "w": rng.lognormal(0, 0.5, rows),
        }
    )


TABLE = applicants()


def audited(table=TABLE, race=TWO, others=(), **spec):
    return of_scores(table, {"race": race, **{name: {} for name in others}}, **spec)


@pytest.mark.parametrize("weight", [None, "w"])
def test_the_estimates_are_least_squares_and_the_weighted_mean(weight):
    found, weights = audited(data={"weight": weight}), TABLE.w if weight else np.ones(len(TABLE))
    fit = sm.WLS(TABLE.score, TABLE[["p_white", "p_black"]], weights).fit(cov_type="HC0")
    black, weighted = row(found, "Black"), np.average(TABLE.score, weights=TABLE.p_black * weights)
    assert black.selection_rate.value == pytest.approx(fit.params.p_black)
    assert black.impact_ratio.value == pytest.approx(fit.params.p_black / fit.params.p_white)
    assert black.selection_rate_weighted.value == pytest.approx(weighted)
    assert black.n == round(TABLE.p_black.sum())
    assert ends(black.selection_rate) == pytest.approx(tuple(fit.conf_int().loc["p_black"]), abs=0.002)
    # The two rates covary, which the ratio's interval and the test must allow for.
    slopes = np.array([-fit.params.p_black / fit.params.p_white, 1]) / fit.params.p_white
    width = 2 * 1.96 * np.sqrt(slopes @ fit.cov_params() @ slopes)
    assert np.ptp(ends(black.impact_ratio)) == pytest.approx(width, rel=0.02)
    assert -stats.norm.ppf(black.p_value / 2) == pytest.approx(fit.t_test([1, -1]).tvalue.item(), rel=0.04)


def test_the_weighted_gap_is_the_regression_gap_times_the_share_of_variance_explained():
    found, chance = audited(), TABLE.p_black
    white, black = row(found, "White"), row(found, "Black")
    shrinkage = chance.var(ddof=0) / (chance.mean() * (1 - chance.mean()))
    gap = black.selection_rate.value - white.selection_rate.value
    assert black.selection_rate_weighted.value - white.selection_rate_weighted.value == pytest.approx(
        gap * shrinkage
    )


def test_probabilities_of_0_and_1_give_the_tables_of_known_groups():
    table = TABLE.assign(p_black=(TABLE.truth == "Black") * 1.0, p_white=(TABLE.truth == "White") * 1.0)
    table["score"] = (table.score + np.random.default_rng(1).random(len(table))) / 2
    keys = {"model_keys": {"positive_class": 1}, "data": {"target": "y"}}
    probable = audited(table, others=["sex"], intersections=[["sex", "race"]], **keys)
    known = of_scores(
        table, {"truth": {"reference": "White"}, "sex": {}}, intersections=[["sex", "truth"]], **keys
    )
    names = "selection_rate impact_ratio unfavorable_ratio outcome_rate mean_output false_negative_rate"
    for group in ("Black", "Female × Black", "Male × White"):
        assert row(probable, group).n == row(known, group).n
        assert row(probable, group).standardized_difference.value == pytest.approx(
            row(known, group).standardized_difference.value
        )
        for name in (*names.split(), "mean_absolute_error"):
            expected = getattr(row(known, group), name)
            for found in (getattr(row(probable, group), name + end) for end in ("", "_weighted")):
                assert found.value == pytest.approx(expected.value)
                assert ends(found) == pytest.approx(ends(expected), abs=5e-4)


def test_an_intersection_is_the_audit_of_each_known_groups_rows():
    crossed = audited(others=["sex"], intersections=[["race", "sex"]])
    alone = audited(TABLE[TABLE.sex == "Female"])
    for name in ("selection_rate", "selection_rate_weighted"):
        found, expected = getattr(row(crossed, "Black × Female"), name), getattr(row(alone, "Black"), name)
        assert (found.value, *ends(found)) == pytest.approx((expected.value, *ends(expected)))


def test_two_probable_attributes_cross_by_the_product_of_their_probabilities():
    table = TABLE.assign(p_female=np.random.default_rng(2).beta(0.2, 0.2, len(TABLE)))
    attributes = {"race": TWO, "gender": {"probabilities": {"Female": "p_female"}}}
    found = of_scores(table, attributes, intersections=[["race", "gender"]])
    expected = np.average(table.score, weights=table.p_black * (1 - table.p_female))
    assert row(found, "Black × Other").selection_rate_weighted.value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rates", "statuses"),
    [
        ((0.7, 0.7), ["clear", "clear", "clear"]),
        ((0.7, 0.47), ["inconclusive", "flagged", "clear"]),
        ((0.7, 0.2), ["flagged", "flagged", "flagged"]),
    ],
)
def test_both_estimates_must_agree_unless_the_spec_names_one(rates, statuses):
    table = applicants(8000, rates)
    found = [
        finding(audited(table, TWO | {"estimator": e}), BLACK) for e in ("both", "regression", "weighted")
    ]
    assert [one.status for one in found] == statuses
    assert found[0].estimates_disagree == (statuses[0] == "inconclusive")
    assert (found[0].estimate, found[0].other_estimate) == (found[1].estimate, found[2].estimate)
    assert f"{found[2].estimate.value:.2f}" in found[0].summary


@pytest.mark.parametrize("spread", [0, 0.01])
def test_probabilities_that_say_nothing_never_clear_a_group(spread):
    chance = 0.3 + spread * np.random.default_rng(3).normal(size=len(TABLE))
    table = TABLE.assign(p_black=chance, p_white=1 - chance)
    keys = {"model_keys": {"positive_class": 1}, "data": {"target": "y"}}
    keys["checks"] = {"outcome_disparity": {"max_smd": 0.3, "max_unfavorable_ratio": 2}}
    found = audited(table, TWO | {"estimator": "weighted"}, **keys)
    assert {one.status for one in found.findings} == {"inconclusive", "not_applicable"}
    assert finding(found, BLACK).in_doubt


def test_a_remainder_is_a_group_and_rounding_is_not():
    alone = audited(race={"probabilities": {"Black": "p_black"}, "reference": "Other"})
    assert row(alone, "Black").impact_ratio.value == pytest.approx(row(audited(), "Black").impact_ratio.value)
    rounded = TABLE.assign(p_black=np.floor(TABLE.p_black * 200) / 200, p_white=TABLE.p_white.round(2))
    assert [one.group for one in audited(rounded).groups] == ["White", "Black"]


def test_rows_without_probabilities_are_counted_as_unknown():
    table = TABLE.copy()
    table.loc[:99, ["p_white", "p_black"]] = np.nan
    table.loc[100:109, ["p_white", "p_black"]] = [0.4, np.nan]
    table.loc[110:119, ["p_white", "p_black"]] = [1, np.nan]
    found = audited(table)
    assert (found.attributes[0].unknown, sum(one.n for one in found.groups)) == (110, len(table) - 110)


@pytest.mark.parametrize(
    ("change", "spec", "message"),
    [
        ({"p_black": TABLE.p_black - 0.1}, {}, "'p_black' holds negative"),
        ({"p_black": TABLE.p_black + 0.1}, {}, "sum past 1"),
        ({"p_black": TABLE.p_black * 100}, {}, "percentages"),
        ({"p_black": np.nan, "p_white": np.nan}, {}, "No row has"),
        ({"p_black": "high"}, {}, "p_black"),
        ({}, {"profile": "nyc-ll144"}, "imputed"),
        ({}, {"race": TWO | {"bands": [0.5]}}, "does not apply"),
        ({}, {"race": TWO | {"reference": "Whyte"}}, "White"),
        ({}, {"race": {"probabilities": {"A": "p_black", "B": "p_black"}}}, "more than once"),
        ({"race": 1.0}, {"data": {"weight": "race"}}, "another name"),
    ],
)
def test_what_is_refused(change, spec, message):
    with pytest.raises(InputError, match=message):
        audited(TABLE.assign(**change), **spec)


def test_an_attribute_that_looks_like_a_probability_gets_a_hint():
    assert any("under `probabilities`" in line for line in of_scores(TABLE, ["p_black"]).not_tested)
    assert not any("probabilities" in line for line in of_scores(TABLE, ["w"]).not_tested)


@pytest.fixture(scope="module")
def with_inputs():
    rng = np.random.default_rng(4)
    area = rng.normal(size=len(TABLE)) / 4 - 3 * TABLE.p_black
    return TABLE.assign(area=area, debt=rng.normal(size=len(TABLE)))


def additive(rows):
    return rows.area - 2 * rows.debt


def test_the_parts_of_an_additive_models_gap_are_each_estimators_gaps_in_its_inputs(with_inputs):
    found = of_model(additive, with_inputs, ["area", "debt"], {"race": TWO}, effects={"sample_rows": "all"})
    (gap,), chances = found.gaps, with_inputs[["p_white", "p_black"]]
    area = gap.contributions[0]
    fit = sm.OLS(with_inputs.area, chances).fit()
    weighted = [np.average(with_inputs.area, weights=chances[name]) for name in chances]
    assert area.estimate.value == pytest.approx(fit.params.p_black - fit.params.p_white)
    assert area.estimate_weighted.value == pytest.approx(weighted[1] - weighted[0])
    assert gap.remainder == pytest.approx(0, abs=1e-9)
    statuses = [finding(found, f"proxy/race/{name}/Black").status for name in ("area", "debt")]
    assert statuses == ["flagged", "clear"]
    assert "only a probability" in finding(found, "subgroup_divergence/race/-/-").summary


def test_curves_by_group_and_the_default_inputs(with_inputs):
    table = with_inputs[["p_white", "p_black", "area", "debt"]]
    spec = {
        "model": {"task": "regression"},
        "outcome": {"favorable": "high"},
        "sensitive_attributes": {"race": TWO},
        "effects": {"sample_rows": "all", "interaction_features": 0, "grid_points": 4},
    }
    result = run_audit(spec, model=additive, data=table, jobs=1)
    assert result.model.inputs == ["area", "debt"]
    black = next(effect for effect in result.effects if effect.feature == "debt").by_group[1]
    slope = -2 * np.array(black.pdp.x)
    assert black.pdp.y == pytest.approx(np.average(table.area, weights=table.p_black) + slope)
    assert black.pdp_regression.y == pytest.approx(
        sm.OLS(table.area, table.iloc[:, :2]).fit().params.p_black + slope
    )


def test_a_model_that_takes_a_probability_is_not_said_to_ignore_the_attribute(with_inputs):
    found = of_model(lambda rows: rows.debt - rows.p_black, with_inputs, ["p_black", "debt"], {"race": TWO})
    assert finding(found, "direct_effect/race/race/-").status == "inconclusive"
    assert finding(found, "proxy/race/p_black/Black").status == "flagged"


def test_small_expected_counts_are_suppressed_as_known_ones_are():
    groups = ["White"] * 500 + ["Black"] * 200 + ["Asian"] * 100 + ["Other"] * 4
    table = pd.get_dummies(pd.Series(groups), dtype=float).assign(race=groups, score=np.arange(804) % 2)
    columns = {name: name for name in ("Asian", "Black", "Other", "White")}

    def shown(options):
        spec = {
            "model": {"score_column": "score"},
            "outcome": {"favorable": "high", "threshold": 1},
            "sensitive_attributes": {"race": {"reference": "White", **options}},
            "report": {"min_cell": 10},
        }
        return run_audit(spec, data=table, jobs=1).groups

    probable = shown({"probabilities": columns})
    assert [one.n for one in probable] == [one.n for one in shown({})] == [None, 200, None, 500]
    assert [one.selection_rate_weighted.value for one in probable] == [None, 0.5, None, 0.5]


@pytest.mark.parametrize("attributes", [{"race": TWO}, {"truth": {"reference": "White"}}])
def test_a_group_that_is_absent_from_a_segment_is_inconclusive_there(attributes):
    table = TABLE.assign(p_black=(TABLE.truth == "Black") * 1.0, p_white=(TABLE.truth == "White") * 1.0)
    table["product"] = np.where((table.truth == "White") & (table.sex == "Male"), "boat", "card")
    checks = {"outcome_disparity": {"max_unfavorable_ratio": 2}}
    found = of_scores(table, attributes, data={"segment": "product"}, checks=checks)
    absent = [one.status for one in found.findings if (one.segment, one.group) == ("boat", "Black")]
    assert absent == ["inconclusive"] * 2
