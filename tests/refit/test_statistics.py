"""The search's statistics, against scikit-learn, the jackknife and a published table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from reportgen.data.group_scheme import build_groupings
from reportgen.refit.gaps import distance_from_parity
from reportgen.refit.paired import auc, r_squared, weighted_mean
from reportgen.refit.reweighing import reweighing
from reportgen.refit.yardstick import favored_at_share
from reportgen.spec import Spec


@pytest.mark.parametrize(("ours", "theirs"), [(auc, roc_auc_score), (r_squared, r2_score)])
def test_a_paired_change_has_the_value_of_scikit_learn_and_the_error_of_the_jackknife(ours, theirs):
    rng, rows = np.random.default_rng(0), 100
    target, weights = rng.integers(2, size=rows).astype(float), rng.uniform(0.5, 2, rows)
    first = (0.3 + 0.4 * target + rng.normal(0, 0.3, rows)).round(1)
    second = first + rng.normal(0, 0.15, rows)

    def change(kept):
        before, after = (theirs(target[kept], s[kept], sample_weight=weights[kept]) for s in (first, second))
        return after - before

    paired = ours(second, target, weights) - ours(first, target, weights)
    assert paired.value == pytest.approx(change(slice(None)))
    jackknife = np.std([change(np.arange(rows) != row) for row in range(rows)]) * np.sqrt(rows - 1)
    assert paired.error == pytest.approx(jackknife, rel=0.08)


def test_a_gain_that_just_passes_parity_is_as_certain_as_one_that_stops_short():
    place, women = np.tile(np.linspace(0, 1, 200), 2), np.repeat([1.0, 0.0], 200)

    def distance(rate):
        favored = (place < np.where(women, rate, 0.5)).astype(float)
        return distance_from_parity(weighted_mean(favored, women), weighted_mean(favored, 1 - women))

    short, past = (distance(rate) - distance(0.4) for rate in (0.49, 0.51))
    assert (short.value, past.value) == pytest.approx((-0.18, 0.2 / 10.2 - 0.2))
    assert past.error == pytest.approx(short.error, rel=0.2)


def test_weights_are_those_of_the_formula_and_make_the_outcome_independent_of_the_group():
    table = pd.DataFrame({"sex": pd.Categorical(list("MMMMMFFFFF"))})
    outcome = np.array([1, 1, 1, 1, 0, 0, 0, 1, 0, 1], dtype=bool)
    spec = Spec(model={"score_column": "s"}, data={"path": "d.csv"}, sensitive_attributes={"sex": {}})
    (sex,) = build_groupings(spec, table)
    weights = reweighing(sex, outcome, np.ones(10), 1)
    # A favored man, for one: 0.5 × 0.6 / 0.4.
    assert weights == pytest.approx([0.75] * 4 + [2, 2 / 3, 2 / 3, 1.5, 2 / 3, 1.5])
    for rows in (slice(5), slice(5, None)):
        assert np.average(outcome[rows], weights=weights[rows]) == pytest.approx(0.6)
    assert reweighing(sex, outcome, np.ones(10), 2) == pytest.approx(weights**2)


def test_rows_that_tie_at_the_cutoff_share_what_is_left():
    favored, _ = favored_at_share(np.array([3.0, 2, 2, 1]), np.array([1.0, 1, 3, 5]), 0.2)
    assert favored.tolist() == [1, 0.25, 0.25, 0]
