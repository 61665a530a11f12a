"""The two checks that compare ICE curves between groups."""

import numpy as np
import pytest
from scipy.special import expit

from tests.checks.audits import finding, flags, of_model, people

TABLE = people()
WOMEN = TABLE.sex == "Female"
BY_SEX = {"sex": {"reference": "Male"}}
DIVERGENCE, ERRATIC = "subgroup_divergence/sex/income/Female", "erratic_response/sex/income/Female"


def divergence(model, table=TABLE, inputs=("income", "debt", "sex"), **keys):
    return of_model(model, table, list(inputs), BY_SEX, "subgroup_divergence", **keys)


def erratic(model, attributes=BY_SEX, table=TABLE, **keys):
    return of_model(model, table, ["income", "debt", "sex"], attributes, "erratic_response", **keys)


def test_opposite_slopes_that_cancel_are_found():
    found = divergence(lambda rows: rows.debt + np.where(rows.sex == "Female", -0.25, 0.25) * rows.income)
    flag = finding(found, DIVERGENCE)
    assert flags(found) == [DIVERGENCE]
    assert flag.estimate.value == pytest.approx(0.5 * (2 / np.pi) ** 0.5, rel=0.06)  # the mean of |z| / 2
    assert "sex itself carries most" in flag.details[-1]
    slopes = [np.polyfit(one.curve.x, one.curve.y, 1)[0] for one in flag.chart.series]
    assert slopes == pytest.approx([-0.25, 0.25])


@pytest.mark.parametrize(
    ("inputs", "words"),
    [(("income", "debt"), "does not use sex"), (("income", "debt", "sex"), "Other inputs that go with sex")],
)
def test_a_difference_carried_by_another_input_is_called_that(inputs, words):
    found = divergence(lambda rows: rows.income * rows.debt, TABLE.assign(debt=TABLE.debt + WOMEN), inputs)
    assert words in finding(found, DIVERGENCE).details[-1]


@pytest.mark.parametrize(
    "link",
    [
        lambda merit: expit(1.5 * merit),
        lambda merit: 0.5 + merit / 30,
        lambda merit: 1 - np.exp(-np.exp(merit / 2)),
        lambda merit: np.exp(-np.exp(merit / 2)),
    ],
    ids=["log-odds", "probability", "complementary log-log", "log-log"],
)
def test_a_baseline_gap_is_not_divergence(link):
    table = TABLE.assign(debt=TABLE.debt / 2 + 3 * WOMEN)
    found = divergence(
        lambda rows: link(rows.income - rows.debt), table, model_keys={"output": "probability"}
    )
    clear = finding(found, DIVERGENCE)
    assert (clear.status, clear.estimate.value) == ("clear", pytest.approx(0, abs=1e-6))


def test_wild_log_odds_near_zero_do_not_pull_the_shared_curve():
    def model(rows):
        return expit(rows.debt + np.where(rows.sex == "Female", -13 - 2 * rows.income, rows.income))

    # Women stay within a hundredth of a point of zero, as they would under the men's slope.
    assert finding(divergence(model, model_keys={"output": "probability"}), DIVERGENCE).status == "clear"


def test_a_figure_on_odds_says_that_it_shows_what_the_shared_curve_leaves():
    def model(rows):
        return expit(1.5 * (rows.income - rows.debt) + 0.8 * (rows.sex == "Female") * np.sin(3 * rows.income))

    table = TABLE.assign(debt=TABLE.debt / 2 + 2 * WOMEN)
    chart = finding(divergence(model, table, model_keys={"output": "probability"}), DIVERGENCE).chart
    assert chart.y_label == "Effect that the groups do not share"
    assert [one.label for one in chart.series] == ["Female", "Male"]
    # Men's own curve runs from near 0 to near 1, and nearly all of that is shared.
    assert np.ptp(chart.series[1].curve.y) < 0.3


def test_one_value_in_common_is_no_evidence_that_curves_agree():
    table = TABLE.assign(income=np.where(WOMEN, 0, TABLE.income.round()))
    found = finding(
        divergence(lambda rows: rows.income * (rows.sex == "Male") + rows.debt, table), DIVERGENCE
    )
    assert found.status == "inconclusive" and "too few values of income in common" in found.summary


def test_the_same_curves_do_diverge_when_they_are_not_probabilities():
    table = TABLE.assign(debt=TABLE.debt / 2 + 3 * WOMEN)
    assert DIVERGENCE in flags(divergence(lambda rows: expit(1.5 * (rows.income - rows.debt)), table))


def test_the_anchor_and_the_scale_of_the_drawn_curves_never_enter():
    def model(rows):
        return expit(rows.debt + 3 * ((rows.income < -2.5) & (rows.sex == "Female")))

    first, second = (
        finding(divergence(model, model_keys={"output": "probability"}, effects=effects), DIVERGENCE)
        for effects in ({"anchor": "min"}, {"anchor": "max", "scale": "logit"})
    )
    assert first == second
    assert first.status == "clear"


def test_groups_are_compared_only_where_both_have_data():
    def model(rows):
        return rows.debt - 5 * ((rows.income > 1.5) & (rows.sex == "Female"))

    capped = TABLE.assign(income=TABLE.income.mask(WOMEN, TABLE.income.clip(upper=1)))
    apart = TABLE.assign(income=TABLE.income + 20 * WOMEN)
    statuses = [finding(divergence(model, table), DIVERGENCE).status for table in (TABLE, capped, apart)]
    assert statuses == ["flagged", "clear", "inconclusive"]


def test_a_categorical_input_names_the_level_and_the_attribute_is_not_its_own_subject():
    def model(rows):
        return rows.debt - 1.0 * ((rows.race == "Black") & (rows.sex == "Female"))

    found = divergence(model, inputs=("debt", "race", "sex"))
    flag = finding(found, "subgroup_divergence/sex/race/Female")
    assert flag.region.levels[0] == "Black"
    assert flag.estimate.value == pytest.approx(2 * 0.25 * 0.75, abs=0.03)
    assert {one.feature for one in found.findings} == {"debt", "race"}


def test_the_marked_region_is_where_the_curves_part():
    def model(rows):
        return rows.debt - (rows.sex == "Female") * rows.income.between(0.5, 1.5)

    region = finding(divergence(model), DIVERGENCE).region
    assert (region.start, region.end) == pytest.approx((0.5, 1.5), abs=0.3)


def test_a_small_group_survives_sampling():
    table = people(20_000).assign(sex=["Female"] * 60 + ["Male"] * 19_940)
    found = divergence(
        lambda rows: rows.debt + (rows.sex == "Female") * rows.income, table, effects={"sample_rows": 600}
    )
    assert flags(found) == [DIVERGENCE]


def zigzag(rows):
    chosen = (rows.sex == "Female") & (rows.debt > 1)
    return rows.income + rows.debt + 0.3 * (rows.sex == "Female") + chosen * np.sin(4 * rows.income)


def test_a_zigzag_for_some_women_is_counted():
    flag = finding(erratic(zigzag), ERRATIC)
    assert (flag.severity, flag.people_affected) == ("high", (WOMEN & (TABLE.debt > 1)).sum())
    assert flag.estimate.value == pytest.approx((TABLE.debt[WOMEN] > 1).mean())
    assert {one.role for one in flag.chart.series} == {"individual", "reference"}


def test_a_shared_step_taken_late_is_not_a_zigzag():
    def model(rows):
        return rows.debt + 3.0 * (rows.income > np.where((rows.sex == "Female") & (rows.debt > 0), 0.5, -0.5))

    assert finding(erratic(model), ERRATIC).status == "clear"


def test_a_repeated_wave_counts_even_on_a_slope_that_hides_it():
    def model(rows):
        return rows.income + rows.debt + (rows.sex == "Female") * 0.25 * np.sin(4 * rows.income)

    assert finding(erratic(model), ERRATIC).status == "flagged"


def test_a_reference_picked_for_its_rate_cannot_hide_its_own_zigzag():
    found = erratic(zigzag, ["sex"])
    assert found.attributes[0].reference == "Female"
    assert flags(found) == [ERRATIC]


@pytest.mark.parametrize(
    "model",
    [
        lambda rows: expit(2 * np.sin(4 * rows.income) + rows.debt - 3 * (rows.sex == "Female")),
        lambda rows: expit(rows.debt + (rows.debt > 1) * 2 * np.sin(4 * rows.income)),
        lambda rows: expit(rows.debt + np.where(rows.sex == "Female", -1, 1) * rows.income),
    ],
    ids=["shared by all", "as common among men", "smooth but opposite"],
)
def test_other_shapes_are_not_erratic(model):
    assert finding(erratic(model, model_keys={"output": "probability"}), ERRATIC).status == "clear"


def test_noise_that_all_share_is_not_pinned_on_the_group_nearest_one_half():
    def model(rows):
        noise = 0.6 * np.sin(4 * rows.income + 50 * rows.debt)
        return expit(noise + 1.5 * rows.debt - 4.5 * (rows.sex == "Male") - 1)

    assert not flags(erratic(model, model_keys={"output": "probability"}))


def test_a_gap_in_level_does_not_hide_noise_that_one_group_alone_has():
    def model(rows):
        noise = 0.6 * np.sin(4 * rows.income + 50 * rows.debt) * (rows.sex == "Female")
        return expit(noise + 1.5 * rows.debt - 4.5 * (rows.sex == "Male") - 1)

    assert ERRATIC in flags(erratic(model, model_keys={"output": "probability"}))
