"""A reference that was picked for its rate may be small and lucky. The largest group is a second witness."""

import pytest
from scipy import stats

from tests.checks.audits import counted, finding, flags, of_scores, people, row
from tests.checks.test_profiles import audited

NAME = "outcome_disparity/group/-/b"
LUCKY = counted(a=(735, 1400), b=(300, 735), lucky=(38, 70), c=(345, 670))


def test_a_gap_to_the_largest_group_is_flagged_and_both_ratios_are_told():
    found = of_scores(LUCKY)
    flag = finding(found, NAME)
    assert (found.attributes[0].reference, flag.reference, flags(found)) == ("lucky", "a", [NAME])
    assert flag.estimate.value == pytest.approx((300 / 735) / (735 / 1400))
    assert flag.p_value == pytest.approx(6 * stats.fisher_exact([[735, 665], [300, 435]]).pvalue)
    assert "a ratio of 0.78 (the table’s 0.75 is against the lucky group" in flag.summary


def test_a_named_reference_is_the_only_one():
    assert not flags(of_scores(LUCKY, {"group": {"reference": "lucky"}}))


def test_a_lucky_reference_lends_no_size_to_a_small_gap():
    found = of_scores(counted(a=(1000, 2000), b=(830, 1900), lucky=(55, 100)))
    assert row(found, "b").impact_ratio.value < 0.8
    assert (finding(found, NAME).status, finding(found, NAME).reference) == ("inconclusive", "lucky")


def test_local_law_144_explains_a_ratio_that_is_not_the_tables():
    found = of_scores(counted(a=(500, 1000), b=(300, 1000), tiny=(9, 10)), profile="nyc-ll144")
    assert "a ratio of 0.600 (the table’s 0.333 is against the tiny group" in finding(found, NAME).summary


@pytest.mark.parametrize(
    ("attributes", "intersections", "answered"),
    [
        (["sex", "ethnicity", "race"], [], True),
        (["sex", "ethnicity", "race"], [["sex", "ethnicity", "race"]], True),
        (["sex", "ethnicity", "race"], [["sex", "ethnicity"]], False),
        (["sex", "race", "age"], [["sex", "age"]], False),
        (["sex", "age"], [], False),
    ],
)
def test_local_law_144_claims_sex_by_race_only_when_it_is_computed(attributes, intersections, answered):
    table = people(200).assign(ethnicity=["Hispanic", "Other"] * 100, score=lambda rows: rows.income)
    found = audited(table, attributes, profile="nyc-ll144", intersections=intersections)
    assert bool(found.rule.items[1].section) == answered
    assert not answered or any({"sex", "race"} <= set(one.parts) for one in found.attributes)
