import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reportgen.data.sampling import PrioritySampler

CODES = np.repeat([0, 1, 2, -1], [9_000, 900, 20, 80])


def test_a_sample_has_its_size_and_keeps_a_small_group_whole():
    sample = PrioritySampler.stratified(np.ones(len(CODES)), [CODES], 500, seed=0).sample()
    assert len(sample.rows) == 500
    assert sample.weights[CODES[sample.rows] == 2].tolist() == [1] * 20


def test_weighted_totals_are_unbiased():
    weights = np.random.default_rng(0).uniform(1, 3, len(CODES))
    samples = [PrioritySampler.stratified(weights, [CODES], 500, seed).sample() for seed in range(200)]
    totals = [np.bincount(CODES[sample.rows] + 1, sample.weights) for sample in samples]
    np.testing.assert_allclose(np.mean(totals, axis=0), np.bincount(CODES + 1, weights), rtol=0.025)


@given(st.lists(st.sampled_from([-1, 0, 1, 254, 255, 300]), min_size=1, max_size=40), st.integers(1, 8))
def test_chances_admit_the_wanted_rows_of_each_stratum(strata, wanted):
    strata = np.array(strata)
    draw = PrioritySampler.stratified(np.ones(len(strata)), [], len(strata), seed=0)
    admitted = strata[draw.tickets < draw.chances_for(wanted, strata)]
    np.testing.assert_array_equal(np.bincount(admitted + 1), np.minimum(np.bincount(strata + 1), wanted))
