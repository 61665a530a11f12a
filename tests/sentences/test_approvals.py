"""The sentences that only a classifier has, against the model's formula."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tests.audits import audit
from tests.render.reading import figures_by_flag
from tests.sentences.claims import numbers, people, says, told

RNG = np.random.default_rng(2)
ROWS = people(1000).assign(merit=RNG.normal(size=1000).round(1))[["sex", "experience", "merit"]]
FEMALE = ROWS.sex == "Female"


def chance(rows):
    return expit(1.5 * rows.merit + np.where(rows.sex == "Female", -0.1, 0.1) * rows.experience)


CHANCE = chance(ROWS)
REPAID = RNG.random(len(ROWS)) < expit(1.5 * ROWS.merit + 0.1 * ROWS.experience)
SIDES = (FEMALE, ~FEMALE)


@pytest.fixture(scope="module")
def result():
    return audit(
        chance,
        ROWS.assign(repaid=REPAID.astype(int)),
        task="classification",
        data={"target": "repaid"},
        model_options={"output": "probability", "positive_class": 1},
        outcome={"favorable": "high", "threshold": 0.5},
        sensitive_attributes={"sex": {"reference": "Male"}},
        explanations={"changeable": {"merit": {"only": "up", "max": 0.5}}, "rows": 1000},
    )


def test_wrong_decisions_differ_by_the_difference_of_the_printed_rates(result):
    flag = told(result, "error_disparity/sex/-/Female/false_negative_rate")
    own, other = (100 * (CHANCE[side & REPAID] < 0.5).mean() for side in SIDES)
    template = "against #% in the Female group and #% in the Male group: # points worse"
    says(template, flag.summary, own, other, own - other)
    printed = [*map(float, numbers(template, flag.summary))]
    assert printed[0] - printed[1] == pytest.approx(printed[2], abs=0.1001)
    opposite = (100 * (CHANCE[side & ~REPAID] >= 0.5).mean() for side in SIDES)
    says("happens #% of the time in this group and #% in", flag.details[0], *opposite)
    assert flag.people_affected == round((own - other) / 100 * (FEMALE & REPAID).sum())


def test_the_caption_of_wrong_decisions_counts_decisions(result):
    caption = figures_by_flag(result)["error_disparity/sex/-/Female/false_negative_rate"].caption
    says(
        "leads to an unfavorable decision is #% for Female",
        caption,
        100 * (CHANCE[FEMALE & REPAID] < 0.5).mean(),
    )


def test_ranking_and_calibration(result):
    aucs = (100 * roc_auc_score(REPAID[side], CHANCE[side]) for side in SIDES)
    ranking = told(result, "error_disparity/sex/-/Female/auc").summary
    says("correctly #% of the time in the Female group and #% in", ranking, *aucs)
    leaning = told(result, "error_disparity/sex/-/Female/calibration").summary
    own, other = (100 * (REPAID - CHANCE)[side].mean() for side in SIDES)
    way = "low" if other > 0 else "high"
    says(f"# points too low for the Female group and # points too {way}", leaning, own, abs(other))


def test_a_different_effect_gives_each_groups_change_in_probability(result):
    detail = told(result, "subgroup_divergence/sex/experience/Female").details[0]
    start, end = map(float, numbers("goes from # to #,", detail))
    changes = 100 * (chance(ROWS.assign(experience=end)) - chance(ROWS.assign(experience=start)))
    template = "falls # points for the Female group and rises # points for the Male group"
    says(template, detail, -changes[FEMALE].mean(), changes[~FEMALE].mean())


def test_recourse(result):
    has_a_way = (chance(ROWS.assign(merit=ROWS.merit.clip(lower=0.5))) >= 0.5)[CHANCE < 0.5]
    own, other = (100 * has_a_way[side].mean() for side in SIDES)
    flag = told(result, "recourse_disparity/sex/-/Female/share_with_a_way")
    template = "#% of the Female group have a way…against #% of the Male group: # points fewer"
    says(template, flag.summary, own, other, other - own)
    assert flag.people_affected == round((other - own) / 100 * (CHANCE[FEMALE] < 0.5).sum())
