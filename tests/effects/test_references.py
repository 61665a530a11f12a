"""Every method against the numbers of the tool that defines it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.audits import audit, by_level, effect_of

FOLDER = Path(__file__).parent / "reference"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
ALEPLOT, SKLEARN = EXPECTED["aleplot"], EXPECTED["sklearn"]
ROWS = pd.read_csv(FOLDER / "adult.csv").drop(columns="income")
MARRIAGE = {
    "Married-civ-spouse": 1.9,
    "Married-AF-spouse": 1.5,
    "Married-spouse-absent": 0.1,
    "Divorced": 0.2,
    "Separated": -0.1,
    "Widowed": 0.35,
    "Never-married": -0.4,
}
RACE = {"White": 0, "Black": -0.35, "Asian-Pac-Islander": 0.15, "Amer-Indian-Eskimo": -0.5, "Other": -0.25}


def made_up_model(rows):
    adult_years, past_forty, overtime = rows.age - 17, rows.age - 40, rows.hours_per_week - 40
    terms = [
        adult_years * (0.09 - 0.0011 * adult_years),
        0.28 * (rows.education_num - 10),
        overtime * (0.02 + 0.0009 * past_forty),
        0.16 * np.log1p(rows.capital_gain) + 0.25 * np.log(rows.fnlwgt / 180_000),
        (rows.sex == "Male") * (0.3 + 0.015 * overtime),
        (rows.marital_status == "Married-civ-spouse") * 0.02 * past_forty,
        rows.marital_status.map(MARRIAGE) + rows.race.map(RACE),
    ]
    return expit(sum(terms).to_numpy(float) - 4.2)


def run(features, **sections):
    return audit(made_up_model, ROWS, task="classification", features=features, **sections)


def close(expected):
    return pytest.approx(np.asarray(expected), rel=0, abs=1e-10)


@pytest.fixture(scope="module")
def result():
    features = {name: {"ale_edges": one["edges"]} for name, one in ALEPLOT["numeric"].items()}
    for name, one in SKLEARN["pdp"].items():
        features[name] = features.get(name, {}) | {"grid": one["grid"]}
    return run(features)


def test_the_model_is_the_one_that_the_other_tools_were_given():
    assert made_up_model(ROWS)[:10] == close(EXPECTED["predictions"]["first_10"])


@pytest.mark.parametrize("name", ALEPLOT["numeric"])
def test_numeric_ale_equals_aleplot_up_to_its_constant(result, name):
    ale, expected = effect_of(result, name).ale, ALEPLOT["numeric"][name]
    assert ale.x == expected["edges"]
    assert np.diff(ale.y) == close(np.diff(expected["ale"]))


@pytest.mark.parametrize("name", ALEPLOT["numeric"])
def test_ale_averages_zero_over_the_rows(result, name):
    ale = effect_of(result, name).ale
    assert np.interp(ROWS[name], ale.x, ale.y).mean() == close(0)


def test_default_edges_are_aleplots_where_no_bin_is_lost_to_ties():
    result = run(["fnlwgt", "capital_gain"])
    assert effect_of(result, "fnlwgt").ale.x == ALEPLOT["numeric"]["fnlwgt"]["edges"]
    assert (
        len(effect_of(result, "capital_gain").ale.x) == 21 > len(ALEPLOT["numeric"]["capital_gain"]["edges"])
    )


@pytest.mark.parametrize("name", ALEPLOT["categorical"])
def test_categorical_ale_and_its_order_equal_aleplot(result, name):
    ale, expected = effect_of(result, name).ale, ALEPLOT["categorical"][name]
    assert expected["levels"] in (ale.x, ale.x[::-1])
    assert np.array([by_level(ale)[level] for level in expected["levels"]]) == close(expected["ale"])


@pytest.mark.parametrize("name", SKLEARN["pdp"])
def test_pdp_equals_scikit_learn(result, name):
    pdp, expected = effect_of(result, name).pdp, SKLEARN["pdp"][name]
    assert pdp.x == expected["grid"]
    assert np.array(pdp.y) == close(expected["pdp"])


def test_ice_equals_scikit_learn():
    numeric = {name: one for name, one in SKLEARN["pdp"].items() if name in ALEPLOT["numeric"]}
    features = {name: {"grid": one["grid"]} for name, one in numeric.items()}
    result = audit(made_up_model, ROWS[:40], task="classification", features=features)
    for name, expected in numeric.items():
        lines = np.array(effect_of(result, name).ice.lines)
        for line in expected["ice_first_3_rows"]:
            assert np.abs(lines - line).max(axis=1).min() < 1e-10


@pytest.mark.parametrize("pair", ALEPLOT["second_order"])
def test_second_order_ale_equals_aleplot(pair):
    (first, second), expected = pair.split(":"), ALEPLOT["second_order"][pair]
    features = {first: {"ale_edges": expected["edges_1"]}, second: {"ale_edges": expected["edges_2"]}}
    ale = run(features, pairs=[[first, second]]).pairs[0].ale
    assert np.array(ale.z) == close(expected["ale"])
    assert ale.has_data == (np.array(expected["counts"]) > 0).tolist()


@pytest.mark.parametrize("swapped", [False, True])
def test_mixed_second_order_ale_equals_aleplot(swapped):
    expected = ALEPLOT["second_order_categorical"]["sex:hours_per_week"]
    pair = ["hours_per_week", "sex"] if swapped else ["sex", "hours_per_week"]
    ale = run({"hours_per_week": {"ale_edges": expected["edges_2"]}}, pairs=[pair]).pairs[0].ale
    lines = dict(zip(ale.y, np.transpose(ale.z), strict=True) if swapped else zip(ale.x, ale.z, strict=True))
    assert np.array([lines[level] for level in expected["levels"]]) == close(expected["ale"])


def test_two_feature_pdp_equals_scikit_learn():
    expected = SKLEARN["pdp_2d"]["age:hours_per_week"]
    features = {"age": {"grid": expected["grid_1"]}, "hours_per_week": {"grid": expected["grid_2"]}}
    result = run(features, pairs=[["age", "hours_per_week"]], effects={"pair_rows": "all"})
    assert np.array(result.pairs[0].pdp.z) == close(expected["pdp"])


def test_friedmans_h_equals_hstats():
    effects = {"interaction_rows": "all", "interaction_features": 4, "auto_pairs": 1}
    result = run(["age", "hours_per_week", "marital_status", "sex"], effects=effects)
    expected = {frozenset(pair.split(":")): h for pair, h in EXPECTED["hstats"]["pairwise"].items()}
    assert len(result.overview.interactions) == len(expected)
    for found in result.overview.interactions:
        h = expected[frozenset(found.features)]
        assert np.array([found.h_squared, found.strength]) == close([h["h2"], h["h_unnormalised"]])
    strongest = max(expected, key=lambda pair: expected[pair]["h_unnormalised"])
    assert [(set(pair.features), pair.chosen_by) for pair in result.pairs] == [(strongest, "interaction")]
