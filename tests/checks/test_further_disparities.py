"""More than the impact ratio: unfavorable decisions, recorded outcomes and mean outputs."""

import numpy as np
import pandas as pd
import pytest

from tests.checks.audits import counted, finding, flags, of_scores, row

DECLINED = counted(a=(1920, 2000), b=(826, 1000))  # 4.0% and 17.4%


def test_a_group_declined_four_times_as_often_is_shown_and_tested_only_on_request():
    plain = of_scores(DECLINED)
    assert (row(plain, "b").unfavorable_ratio.value, flags(plain)) == (pytest.approx(4.35), [])
    # Katz's interval for the ratio, which is close at this size.
    reach = np.exp(1.96 * np.sqrt(1 / 174 - 1 / 1000 + 1 / 80 - 1 / 2000))
    assert row(plain, "b").unfavorable_ratio.high == pytest.approx(4.35 * reach, rel=0.01)
    name = "outcome_disparity/group/-/b/unfavorable_ratio"
    strict, loose = (
        finding(of_scores(DECLINED, checks={"outcome_disparity": {"max_unfavorable_ratio": most}}), name)
        for most in (2, 6)
    )
    assert (strict.severity, strict.people_affected, loose.status) == ("high", 134, "clear")
    assert "17.4% of the time, against 4% for the a group: 4.35 times as often" in strict.summary


@pytest.mark.parametrize(("favorable", "rate"), [("high", 0.25), ("low", 0.75)])
def test_the_outcome_rate_counts_the_favorable_class_among_known_outcomes(favorable, rate):
    table = counted(a=(50, 100), b=(50, 100)).assign(y=[1, 0, 0, 0, None] * 40)
    keys = {"data": {"target": "y"}, "outcome": {"favorable": favorable, "threshold": 0.5}}
    assert row(of_scores(table, model_keys={"positive_class": 1}, **keys), "b").outcome_rate.value == rate


@pytest.mark.parametrize(("favorable", "worse_off"), [("high", "b"), ("low", "a")])
def test_only_a_mean_difference_against_the_group_is_flagged(favorable, worse_off):
    spread = np.tile([-1.0, 1.0], 500)
    table = pd.DataFrame({"group": np.repeat(["a", "b"], 1000), "score": np.r_[spread + 0.5, spread]})
    keys = {
        "outcome": {"favorable": favorable, "threshold": 0.2},
        "checks": {"outcome_disparity": {"max_smd": 0.3}},
    }
    found = of_scores(table, **keys)
    assert flags(found) == [f"outcome_disparity/group/-/{worse_off}/smd"]
    assert finding(found, flags(found)[0]).estimate.value == pytest.approx(0.5, abs=1e-3)
