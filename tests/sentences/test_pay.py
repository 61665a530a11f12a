"""Every kind of sentence about a regression, against the model's formula."""

from itertools import product

import numpy as np
import pytest

from reportgen.render.figures.flags import measured
from reportgen.render.figures.style import ReportStyle
from tests.audits import audit, effect_of
from tests.sentences.claims import numbers, people, says, told

ROWS = people(1200)
FEMALE, BLACK, SOUTH = ROWS.sex == "Female", ROWS.race == "Black", ROWS.area == "South"
CUTOFF = 33


def pay(rows):
    per_year = np.where(rows.sex == "Female", 0.2, 0.7)
    return 35 + per_year * rows.experience - 12.4 * (rows.age >= 57) - 6 * (rows.area == "South")


PAY = pay(ROWS)
# The model underpays Black people by 4 and overpays women by 5.
TRUE = PAY + 4 * BLACK - 5 * FEMALE + np.random.default_rng(1).normal(size=len(ROWS))
NEED = PAY + 5 * BLACK


@pytest.fixture(scope="module")
def result():
    return audit(
        pay,
        ROWS.assign(worth=TRUE, need=NEED),
        data={"target": "worth", "other_outcomes": ["need"]},
        model_options={"inputs": ["age", "sex", "area", "experience"], "output_label": "pay"},
        outcome={"favorable": "high", "threshold": CUTOFF},
        sensitive_attributes={
            "sex": {"reference": "Male"},
            "race": {"reference": "White"},
            "age": {"bands": [57], "protected_from": 62},
        },
        controls=["experience"],
        checks={"outcome_disparity": {"max_smd": 0.3, "max_unfavorable_ratio": 1.2}},
        pairs=[["experience", "sex"], ["age", "area"]],
        effects={"interaction_rows": "all"},
    )


def test_a_cliff_has_one_size_and_one_place_wherever_it_is_told(result):
    flag = told(result, "adverse_trend/age/age/-")
    says("the pay falls # at age #", flag.summary, 12.4, 57)
    says("falls # at #", flag.region.label, 12.4, 57)
    says("those at or past #", flag.details[0], 57)
    says("in one step at #.…a difference of #", effect_of(result, "age").reading, 57, 12.4)
    assert flag.people_affected == (ROWS.age >= 57).sum()


def test_a_table_rounds_an_estimate_as_its_sentence_does(result):
    style = ReportStyle(result)
    tried = [one for one in result.findings if one.estimate.value and not one.in_doubt]
    assert len({one.check for one in tried}) >= 7
    for one in tried:
        (size,) = numbers("#", measured(one.estimate.value, one, style))
        assert size in one.summary.replace(",", " ").replace(";", " ").replace(":", " ").split(), one.id


def test_the_protected_range(result):
    flag = told(result, "adverse_trend/age/age/62 and over/protected_range")
    says("the pay is # worse at age # and over", flag.summary, 12.4, 62)
    assert max(map(float, numbers("below that (# to #)", flag.summary))) < 57


def test_a_different_effect_is_told_as_two_changes_and_never_as_a_level(result):
    flag = told(result, "subgroup_divergence/sex/experience/Female")
    spread = (ROWS.experience - ROWS.experience.mean()).abs().mean()
    says("differs by # on average", flag.summary, 0.5 * spread, within=0.05)
    start, end = map(float, numbers("As experience goes from # to #,", flag.details[0]))
    template = "rises # for the Female group and rises # for the Male group"
    says(template, flag.details[0], 0.2 * (end - start), 0.7 * (end - start))
    assert end - start > 10 and "sex itself carries most" in flag.details[-1]
    assert flag.people_affected == FEMALE.sum()


def test_direct_use(result):
    flag, women = told(result, "direct_effect/sex/sex/Female"), ROWS[FEMALE]
    before, after = pay(women), pay(women.assign(sex="Male"))
    gains = after - before
    says("from Female to Male raises the pay by # on average", flag.summary, gains.mean())
    template = "#% would do better, by # on average; #% would do worse"
    says(template, flag.details[0], 100 * (gains > 0).mean(), gains[gains > 0].mean(), 0)
    won = ((after >= CUTOFF) & (before < CUTOFF)).sum()
    says("# people would gain a favorable decision, and nobody would lose it", flag.details[1], won)
    assert flag.people_affected == (gains > 0).sum()


def test_a_proxy(result):
    flag, excess = told(result, "proxy/race/area/Black"), SOUTH[BLACK].mean() - SOUTH[~BLACK].mean()
    says("moves the pay by # against the Black group", flag.summary, 6 * excess)
    says("(AUC) of #,", flag.details[0], 0.5 + excess / 2, within=0.02)
    favored, south = PAY >= CUTOFF, SOUTH.mean()
    in_south, in_north = (pay(ROWS.assign(area=area)) >= CUTOFF for area in ("South", "North"))
    shuffled = south * in_south + (1 - south) * in_north
    before, after = (rates[BLACK].mean() / rates[~BLACK].mean() for rates in (favored, shuffled))
    says("goes from # to", flag.details[1], before)
    says("to about #.", flag.details[1], after, within=0.06)


def test_unequal_outcomes(result):
    own, other = (100 * (PAY[side] >= CUTOFF).mean() for side in (BLACK, ~BLACK))
    flag = told(result, "outcome_disparity/race/-/Black")
    template = "the favorable decision #% of the time, against #% for the White group: a ratio of #,"
    says(template, flag.summary, own, other, own / other)
    assert flag.people_affected == round((other - own) / 100 * BLACK.sum())
    denied = told(result, "outcome_disparity/race/-/Black/unfavorable_ratio").summary
    says("#% of the time, against #%…: # times", denied, 100 - own, 100 - other, (100 - own) / (100 - other))
    means = told(result, "outcome_disparity/race/-/Black/smd").summary
    says("is # for the Black group and # for", means, PAY[BLACK].mean(), PAY[~BLACK].mean())
    gap = PAY[~BLACK].mean() - PAY[BLACK].mean()
    says("# standard deviations worse", means, gap / PAY[~BLACK].std(), within=0.04)


def test_errors_against_a_group(result):
    own, other = ((TRUE - PAY)[side] for side in (BLACK, ~BLACK))
    template = "# too low for the Black group and # too high for the White group: # worse"
    leaning = told(result, "error_disparity/race/-/Black/mean_residual").summary
    says(template, leaning, own.mean(), -other.mean(), own.mean() - other.mean())
    size = told(result, "error_disparity/race/-/Black/mean_absolute_error").summary
    says("by # on average for the Black group and # for", size, own.abs().mean(), other.abs().mean())


def test_a_large_error_in_a_groups_favor_keeps_its_size(result):
    clear, misses = told(result, "error_disparity/sex/-/Female/mean_residual"), PAY - TRUE
    template = ": # in favor of the Female group; only a gap against the group is tested"
    says(template, clear.summary, misses[FEMALE].mean() - misses[~FEMALE].mean())
    assert clear.status == "clear"


def test_like_for_like(result):
    flag = told(result, "controlled_disparity/sex/-/Female/output")
    design = np.column_stack([np.ones(len(ROWS)), FEMALE, ROWS.experience])
    adjusted = np.linalg.lstsq(design, PAY)[0][1]
    says("for experience, the pay is # lower for the Female group", flag.summary, -adjusted, within=0.03)
    says(
        "Without the controls, the pay is # lower", flag.details[0], PAY[~FEMALE].mean() - PAY[FEMALE].mean()
    )


def test_another_outcome(result):
    flag = told(result, "other_outcome_disparity/race/-/Black/need")
    says("At the same pay, need is # higher for the Black group", flag.summary, 5, within=0.03)


def test_a_storys_origin(result):
    (story,) = [one for one in result.stories if "outcome_disparity/race/-/Black" in one.findings]
    gap, part = PAY[~BLACK].mean() - PAY[BLACK].mean(), 6 * (SOUTH[BLACK].mean() - SOUTH[~BLACK].mean())
    says("The average pay is # lower for the Black group…: area accounts for #", story.text, gap, part)
    assert story.causes[0] == "area"


def test_readings_of_curves(result):
    says(
        "highest where area is North and lowest where it is South…of #.", effect_of(result, "area").reading, 6
    )
    experience, slope = effect_of(result, "experience"), 0.7 - 0.5 * FEMALE.mean()
    template = (
        "rises with experience. It is highest where experience is # and lowest where it is #, "
        "a difference of #."
    )
    says(template, experience.reading, 20, 0, 20 * slope, within=0.03)
    start, end = map(float, numbers("from # to #,", experience.split.text))
    template = "explains #% of…rises by # where sex is Female, and rises by # elsewhere"
    says(template, experience.split.text, 100, 0.2 * (end - start), 0.7 * (end - start))


def test_readings_of_pairs(result):
    together, apart = result.pairs
    joint = 0.5 * (FEMALE - FEMALE.mean()) * (ROWS.experience - ROWS.experience.mean())
    says("move the pay # away from", together.reading, joint.std(ddof=0), within=0.02)
    both = np.where(FEMALE, 0.2, 0.7) * ROWS.experience
    says("which is #% of the variation", together.reading, 100 * joint.var() / both.var(), within=0.02)
    assert "does not depend on area" in apart.reading
    corners = [pay(ROWS.assign(age=age, area=area)) for age, area in product((30, 70), ("North", "South"))]
    assert np.allclose(corners[0] - corners[1], corners[2] - corners[3])
