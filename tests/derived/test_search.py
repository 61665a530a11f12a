import numpy as np
import pandas as pd
import pytest

from reportgen.derived.search.relations import find_derivations
from reportgen.spec.loading import as_spec


def people(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, rows),
            "income": rng.lognormal(10.6, 0.5, rows).round(),
            "debt": rng.lognormal(9.5, 0.5, rows).round(),
            "limit": rng.integers(0, 20, rows) * 500,
            "owner": rng.integers(0, 2, rows),
            "region": rng.choice(["east", "north", "south", "west"], rows),
            "sex": rng.choice(["Female", "Male"], rows),
        }
    )


PEOPLE = people()


def search(table, spare=(), attributes=("sex",), **sections):
    table = table.apply(lambda column: column if column.dtype.kind in "iuf" else column.astype("category"))
    inputs = [name for name in table if name not in spare]
    spec = {"model": {"inputs": inputs}, "data": {}, "outcome": {"favorable": "high"}}
    return find_derivations(as_spec(spec | {"sensitive_attributes": attributes} | sections), table, [], ())[1]


def applied(derivations):
    return {name: rule.formula.text for name, rule in derivations.rules.items()}


def guessed(derivations):
    return {guess.rule.column: guess.rule.formula.text for guess in derivations.guesses}


@pytest.mark.parametrize(
    ("values", "formula"),
    [
        (PEOPLE.age**2, "age ** 2"),
        ((PEOPLE.age - 42) ** 2, "lookup(age)"),
        (np.log(PEOPLE.income).round(3), "log(income)"),
        (pd.cut(PEOPLE.debt, [0, 9000, 15000, 1e9], labels=[0.4, -0.2, 0.1]).astype(float), "lookup(debt)"),
        (PEOPLE.age >= 62, "age >= 62"),
        (PEOPLE.income.clip(upper=60000), "lookup(income)"),
        (PEOPLE.region.map({"east": 0.3, "north": -0.1, "south": 0.3, "west": 0}), "lookup(region)"),
        ((PEOPLE.sex == "Male") * 1, 'sex == "Male"'),
        ((PEOPLE.sex == "Male") * PEOPLE.debt, 'debt * (sex == "Male")'),
        (PEOPLE.owner * PEOPLE.debt, "debt * owner"),
    ],
)
def test_a_plain_relation_is_applied_under_any_name(values, formula):
    derivations = search(PEOPLE.assign(v1=values), spare=["sex"])
    assert (applied(derivations), guessed(derivations)) == ({"v1": formula}, {})


@pytest.mark.parametrize(
    ("values", "formula"),
    [
        ((PEOPLE.debt / PEOPLE.income).round(4), "debt / income"),
        (PEOPLE.debt + PEOPLE.limit, "debt + limit"),
        (PEOPLE.age * PEOPLE.income, "age * income"),
        (
            (100 * PEOPLE.debt / PEOPLE.limit).replace(np.inf, 0).clip(upper=900).round(1),
            "min(fill(100 * debt / limit, 0), 900)",
        ),
    ],
)
def test_a_relation_of_three_columns_is_only_a_guess(values, formula):
    derivations = search(PEOPLE.assign(v1=values))
    assert (applied(derivations), guessed(derivations)) == ({}, {"v1": formula})


def test_false_silences_a_relation_in_every_direction():
    table = PEOPLE.assign(dti=PEOPLE.debt / PEOPLE.income, age_sq=PEOPLE.age**2)
    derivations = search(table, derived={"dti": False, "age_sq": "false"})
    assert not derivations.rules and not derivations.guesses


def test_a_spare_column_matters_only_if_an_input_is_computed_from_it():
    table = PEOPLE.assign(dti=PEOPLE.debt / PEOPLE.income, total=PEOPLE.debt + PEOPLE.income)
    assert not search(table, spare=["dti", "total"]).guesses
    (guess,) = search(table.drop(columns="total"), spare=["debt"]).guesses
    assert guess.doubted == ("income",)


def test_a_spare_source_is_applied_once_two_inputs_share_it():
    table = PEOPLE.assign(log_debt=np.log(PEOPLE.debt))
    alone = search(table, spare=["debt"])
    assert not alone.rules and [rule.column for rule in alone.optional] == ["log_debt"]
    shared = search(table.assign(high_debt=table.debt > 20000), spare=["debt"])
    assert shared.followers("debt") == ("high_debt", "log_debt")


def test_a_ratio_is_found_behind_its_bands():
    used = (PEOPLE.debt / PEOPLE.income).round(3)
    table = PEOPLE.assign(used=used, v1=pd.cut(used, [0, 0.2, 0.5, 9], labels=[0.6, 0.1, -0.7]).astype(float))
    derivations = search(table, spare=["used"])
    assert (applied(derivations), guessed(derivations)) == ({"v1": "lookup(used)"}, {"used": "debt / income"})


def test_a_spare_column_that_crosses_two_inputs_is_not_their_source():
    assert not search(PEOPLE.assign(cohort=PEOPLE.region + PEOPLE.owner.astype(str)), spare=["cohort"]).rules


def test_a_rare_level_keeps_its_dummy_in_a_large_table():
    table = people(6000)
    table.loc[4321, "region"] = "isle"
    derivations = search(table.join(pd.get_dummies(table.region)), spare=["region"])
    assert set(derivations.followers("region")) == {"east", "isle", "north", "south", "west"}


@pytest.mark.parametrize(("prefix", "source"), [("area", "area"), (None, "north / south / west")])
def test_dummies_without_their_column_get_one(prefix, source):
    dummies = pd.get_dummies(PEOPLE.region, prefix=prefix, drop_first=True, dtype=int)
    assert search(PEOPLE.drop(columns="region").join(dummies)).followers(source) == tuple(dummies)


def test_of_two_codings_the_one_that_the_spec_asks_about_is_the_source():
    table = PEOPLE.assign(region_num=PEOPLE.region.map({"east": 3, "north": 1, "south": 4, "west": 2}))
    assert applied(search(table)) == {"region_num": "lookup(region)"}
    features = {"region": {}, "region_num": {"expect_output": "increasing"}}
    assert applied(search(table, features=features)) == {"region": "lookup(region_num)"}


def test_an_input_that_gives_an_attribute_away_is_not_its_source():
    title = np.where(PEOPLE.sex == "Male", "Mr", np.where(PEOPLE.owner, "Mrs", "Miss"))
    assert not search(PEOPLE.assign(title=title)).rules


@pytest.mark.parametrize("rows", [12, 25, 60])
def test_small_tables_show_no_relation_by_chance(rows):
    for seed in range(8):
        flags = np.random.default_rng(seed).random((rows, 12)) < np.geomspace(0.03, 0.5, 12)
        derivations = search(people(rows, seed).join(pd.DataFrame(flags * 1).add_prefix("flag_")))
        assert not derivations.rules and not derivations.guesses


def test_ids_row_numbers_and_repeated_people_determine_nothing():
    panel = pd.concat([people(100)] * 6, ignore_index=True).sort_values("region")
    panel = panel.assign(row=range(600), customer_id=[f"c{index % 100}" for index in panel.index])
    assert not search(panel).rules


def test_a_relation_that_one_row_breaks_is_not_applied():
    table = people(6000).assign(v1=lambda table: table.age**2)
    table.loc[5999, "v1"] += 3
    assert "v1" not in search(table).rules
