"""Direct use, proxies, and where a gap comes from."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

from tests.checks.audits import finding, flags, of_model, people, row

TABLE = people()
WOMEN, BLACK, WHITE = TABLE.sex == "Female", TABLE.race == "Black", TABLE.race == "White"
BY_SEX, BY_RACE = {"sex": {"reference": "Male"}}, {"race": {"reference": "White"}}
DIRECT = "direct_effect/sex/sex/Female"


def direct(model, table=TABLE, attributes=BY_SEX, **keys):
    return of_model(model, table, ["income", "debt", "sex"], attributes, "direct_effect", **keys)


def proxies(model, table, inputs=("income", "debt"), attributes=BY_SEX, **keys):
    return of_model(model, table, list(inputs), attributes, "proxy", **keys)


def test_direct_use_is_measured_with_the_decisions_that_it_flips():
    def model(rows):
        return expit(rows.income - 0.5 * (rows.sex == "Female"))

    keys = {"model_keys": {"output": "probability"}, "outcome": {"favorable": "high", "threshold": 0.5}}
    flag, income = finding(direct(model, **keys), DIRECT), TABLE.income[WOMEN]
    assert flag.estimate.value == pytest.approx((expit(income) - expit(income - 0.5)).mean())
    assert "from Female to Male raises" in flag.summary
    assert flag.details[1] == (
        f"{income.between(0, 0.5).sum()} people would gain a favorable decision, and nobody would lose it."
    )


def test_the_direction_is_the_outputs_own_when_low_is_favorable():
    flag = finding(
        direct(lambda rows: rows.income + (rows.sex == "Female"), outcome={"favorable": "low"}), DIRECT
    )
    assert " lowers " in flag.summary
    assert "100% would do better" in flag.details[0]


def test_gains_and_losses_do_not_cancel():
    flag = finding(
        direct(lambda rows: rows.income + 0.4 * (rows.sex == "Female") * np.sign(rows.debt)), DIRECT
    )
    assert (flag.status, flag.estimate.value) == ("flagged", pytest.approx(0.4))
    assert " moves " in flag.summary


def test_many_small_gains_do_not_outweigh_a_few_large_losses():
    flag = finding(
        direct(lambda rows: rows.income + (rows.sex == "Female") * np.where(rows.debt > 1.5, 5, -0.01)),
        DIRECT,
    )
    assert " lowers " in flag.summary
    assert "would do worse, by 5 on average" in flag.details[0]


def test_flips_against_the_majority_are_explained():
    def model(rows):
        return rows.income + (rows.sex == "Female") * np.where(rows.income > 1, 0.3, -0.3)

    flag = finding(direct(model, outcome={"favorable": "high", "threshold": 1.5}), DIRECT)
    assert flag.details[1].startswith("Nobody would gain")
    assert "near the cutoff" in flag.details[1]
    assert "by 0.3 on average, up or down" in flag.summary


def test_an_ignored_input_is_inconclusive_and_one_that_is_absent_is_not_applicable():
    found = direct(lambda rows: rows.income, attributes=BY_SEX | BY_RACE)
    assert finding(found, DIRECT).status == "inconclusive"
    assert finding(found, "direct_effect/race/race/-").status == "not_applicable"


def test_an_attribute_coded_as_numbers_is_swapped_too():
    found = direct(
        lambda rows: rows.income - 0.3 * rows.sex, TABLE.assign(sex=1 + WOMEN), {"sex": {"reference": 1}}
    )
    assert finding(found, "direct_effect/sex/sex/2").estimate.value == pytest.approx(0.3)


def test_a_proxy_reveals_the_group_and_carries_its_gap():
    table = TABLE.assign(debt=TABLE.debt + 1.5 * WOMEN)
    found = proxies(lambda rows: rows.income - 0.5 * rows.debt, table)
    flag = finding(found, "proxy/sex/debt/Female")
    assert flags(found) == [flag.id]
    assert flag.estimate.value == pytest.approx(0.5 * (table.debt[WOMEN].mean() - table.debt[~WOMEN].mean()))
    assert "against the Female group" in flag.summary
    assert flag.region.start == pytest.approx(0.75, abs=0.4)  # where the two densities cross
    auc, (before, after) = (
        flag.details[0].split(" of ")[1][:4],
        flag.details[1][:-1].split(" from ")[1].split(" to about "),
    )
    assert float(auc) == pytest.approx(ndtr(1.5 / 2**0.5), abs=0.02)
    assert before == f"{row(found, 'Female').impact_ratio.value:.2f}"
    assert float(after) == pytest.approx(1, abs=0.1)
    assert found.gaps[0].group_auc.low < ndtr(1.5 / 2**0.5) < found.gaps[0].group_auc.high + 0.02


def test_association_alone_is_not_a_proxy():
    found = proxies(lambda rows: rows.income, TABLE.assign(debt=TABLE.debt + 5 * WOMEN))
    assert finding(found, "proxy/sex/debt/Female").status == "clear"


def test_carrying_a_gap_without_revealing_the_group_is_not_a_proxy():
    found = proxies(lambda rows: rows.debt, TABLE.assign(debt=TABLE.debt + 0.3 * WOMEN))
    clear = finding(found, "proxy/sex/debt/Female")
    assert (clear.status, clear.threshold) == ("clear", 0.65)
    assert found.gaps[0].contributions[0].estimate.low > 0.1


@pytest.mark.parametrize("kind", [str, int])
def test_zip_codes_are_found_whether_they_are_text_or_numbers(kind):
    rng = np.random.default_rng(1)
    codes = rng.permutation(np.arange(10_000, 10_150))
    marked = rng.random(len(TABLE)) < np.where(BLACK, 0.85, 0.15)
    table = TABLE.assign(
        zip=codes[rng.integers(50, size=len(TABLE)) + np.where(marked, 0, rng.choice([50, 100], len(TABLE)))]
    )
    table["zip"] = table["zip"].astype(kind)

    def model(rows):
        return rows.income - 0.5 * rows["zip"].astype(int).isin(codes[:50])

    found = proxies(model, table, ["income", "zip"], BY_RACE)
    assert flags(found) == ["proxy/race/zip/Black"]
    if kind is str:
        assert set() < set(finding(found, "proxy/race/zip/Black").region.levels) < set(map(str, codes[:50]))
    expected = 0.5 * (marked[BLACK].mean() - marked[WHITE].mean())
    assert finding(found, "proxy/race/zip/Black").estimate.value == pytest.approx(expected)


def test_levels_that_only_identify_rows_do_not_reveal_the_group():
    table = TABLE[:600].assign(branch=[f"b{k // 2}" for k in range(600)])
    women = table.groupby("branch").sex.agg(lambda sexes: (sexes == "Female").mean())
    found = proxies(lambda rows: rows.branch.map(women).astype(float), table, ["branch"])
    assert not flags(found)
    assert finding(found, "proxy/sex/branch/Female").estimate.value == pytest.approx(0.5, abs=0.07)


def test_an_attribute_is_not_its_own_proxy_and_intersections_get_disparity_checks_only():
    inputs, crossed = ["income", "sex", "race"], [["sex", "race"]]
    found = of_model(lambda rows: rows.income, TABLE[:500], inputs, ["sex", "race"], intersections=crossed)
    assert not [one for one in found.findings if one.check == "proxy" and one.feature == one.attribute]
    on_crossed = {one.check for one in found.findings if one.attribute == "sex × race"}
    assert on_crossed == {"outcome_disparity", "error_disparity"}
    assert len({one.id for one in found.findings}) == len(found.findings)


def test_an_additive_models_gap_is_split_exactly_with_weights():
    table = TABLE.assign(debt=TABLE.debt + WOMEN, w=np.random.default_rng(1).lognormal(size=len(TABLE)))
    terms = {"income": lambda rows: np.exp(rows.income), "debt": lambda rows: -2.0 * (rows.debt > 0.37)}
    found = proxies(lambda rows: sum(term(rows) for term in terms.values()), table, data={"weight": "w"})
    (gap,) = found.gaps
    for part in gap.contributions:
        means = [
            np.average(terms[part.feature](table[side]), weights=table.w[side]) for side in (WOMEN, ~WOMEN)
        ]
        assert part.estimate.value == pytest.approx(means[0] - means[1], abs=1e-4)
    assert gap.remainder == pytest.approx(0, abs=1e-4)


def test_what_inputs_do_only_together_is_the_remainder():
    table = TABLE.assign(debt=TABLE.debt.abs() * np.sign(TABLE.income) * np.where(WOMEN, 1, -1))
    (gap,) = proxies(lambda rows: rows.income * rows.debt, table).gaps
    assert gap.gap.value == pytest.approx(4 / np.pi, abs=0.1)
    assert gap.remainder == pytest.approx(gap.gap.value, abs=0.05)


def test_a_constant_model_has_no_default_thresholds():
    found = of_model(lambda rows: 0 * rows.income + 3, TABLE[:300], ["income", "age", "sex"], ["sex", "age"])
    assert {one.status for one in found.findings} == {"not_applicable", "inconclusive"}
