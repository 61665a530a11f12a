"""Sentences that say what a test did not show, or did not look at."""

import numpy as np
import pandas as pd
import pytest

from reportgen.checks.verdicts import Measurement, Threshold, judge
from reportgen.result.base import Estimate
from tests.checks.audits import finding, flags, of_model
from tests.sentences.claims import people, says

ROWS = people(1200).assign(merit=np.random.default_rng(1).normal(size=1200))
TREND = "adverse_trend/age/age/-"


def trends(effect, **options):
    def model(rows):
        return 10 * rows.merit + effect(rows.age)

    return of_model(model, ROWS, ["age", "merit"], {"age": options}, "adverse_trend")


@pytest.mark.parametrize(
    ("low", "p_value", "ending"),
    [
        (1.2, 0.01, "falls short of a flag only after allowing for the number of tests."),
        (1.2, 0.06, "falls short of a flag because a stricter test does not confirm it."),
        (0.8, 0.01, "but could be chance."),
    ],
)
def test_chance_is_not_blamed_beside_an_interval_wholly_past_the_threshold(low, p_value, ending):
    estimate, threshold = Estimate(value=2, low=low, high=3), Threshold(1, "number", "1", "Default")
    (verdict,) = judge([Measurement(estimate, threshold, p_value, test_count=20)])
    assert verdict.status == "inconclusive"
    assert verdict.finding("the gap is 2").summary.endswith(ending)


@pytest.mark.parametrize(("protected", "step", "end"), [("high", 9, "lower"), ("low", -9, "higher")])
def test_a_clear_trend_owns_up_to_a_penalty_at_the_other_end(protected, step, end):
    found = trends(lambda age: step * (age >= 45), protected=protected)
    clear = finding(found, TREND)
    says(f"A penalty on {end} age was not tested, although the…falls # in", clear.summary, 9)
    assert clear.status == "clear" and clear.untested in found.not_tested
    assert "`sensitive_attributes.age.protected: both`" in clear.untested
    both = trends(lambda age: step * (age >= 45), protected="both")
    assert len(flags(both)) == 1 and not any(one.untested for one in both.findings)


def test_a_clear_trend_names_its_direction():
    clear = finding(trends(lambda age: 0.001 * age), TREND)
    assert clear.summary.endswith("Only a penalty on higher age was tested.") and not clear.untested


def test_a_step_within_a_longer_fall_is_told_as_a_part_of_it():
    def effect(age):
        return -12 * (age >= 57) - 0.2 * age

    flag = finding(trends(effect), TREND)
    start, end = flag.region.start, flag.region.end
    says("as age goes from # to #, including a step of # at age #", flag.summary, start, end, 12.2, 57)
    says("falls # as age", flag.summary, effect(start) - effect(end), within=0.06)


def test_the_share_of_zigzags():
    zigzags = (ROWS.sex == "Female") & (ROWS.area == "South")

    def model(rows):
        return 5 * rows.merit + 4 * (rows.sex == "Female") * (rows.area == "South") * (rows.experience % 2)

    inputs = ["sex", "area", "experience", "merit"]
    found = of_model(model, ROWS, inputs, {"sex": {"reference": "Male"}}, "erratic_response")
    flag, share = (
        finding(found, "erratic_response/sex/experience/Female"),
        zigzags[ROWS.sex == "Female"].mean(),
    )
    template = "for #% of the Female group and #% of the Male group: # points more"
    says(template, flag.summary, 100 * share, 0, 100 * share)
    assert flag.people_affected == zigzags.sum()


@pytest.mark.parametrize("ages", ["years", "bands"])
def test_a_recode_of_another_sensitive_attribute_is_no_proxy(ages):
    table = ROWS.assign(senior=np.where(ROWS.age >= 62, "Yes", "No"), years=ROWS.age)
    # As in HMDA's files, one band straddles 62.
    table["bands"] = pd.cut(ROWS.age, [0, 34, 54, 64, 99], labels=["<35", "35-54", "55-64", ">64"]).astype(
        str
    )
    old = {"years": lambda rows: rows.years > 64, "bands": lambda rows: rows.bands == ">64"}[ages]

    def proxies(*attributes):
        def model(rows):
            return rows.merit - 3 * (rows.senior == "Yes") - 3 * old(rows) - 3 * (rows.area == "South")

        options = {name: {"bands": [30, 50]} if name == "years" else {} for name in attributes}
        found = of_model(model, table, [ages, "senior", "area", "merit"], options, "proxy")
        return {(one.attribute, one.feature) for one in found.findings if one.status == "flagged"}

    assert proxies(ages, "senior", "race", "area") == {("race", "area")}
    if ages == "bands":  # unless the recode is listed or derived, nothing else shows that the model uses it
        assert proxies(ages) == {(ages, "senior")}
