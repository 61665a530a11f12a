"""ALE, pairs, H and importance take the fast paths, and come out as they do from the plain sweep."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from reportgen import run_audit
from reportgen.sweep.fast import sweep as fast
from reportgen.sweep.plain import Sweep
from reportgen.sweep.tiling import Tiling
from tests.sweep.fast.helpers import (
    LINEAR,
    TREES,
    fast_sweep,
    grid,
    labels,
    one_hot,
    predictor_of,
    simulated,
    trees,
)

pytestmark = pytest.mark.usefixtures("eager")


def estimator(family, classes):
    return LogisticRegression() if family == "linear" else trees(family, classes)


def numbers(result):
    """Every value that comes straight from the model's answers."""
    curves = [curve for one in result.effects for curve in (one.pdp, one.ale)]
    return {
        "curves": np.concatenate([curve.y for curve in curves]),
        "importance": [one.permutation_importance.value for one in result.effects],
        "interactions": sorted(one.strength for one in result.overview.interactions),
        "pairs": np.concatenate([np.ravel(map_.z) for pair in result.pairs for map_ in (pair.pdp, pair.ale)]),
    }


@pytest.mark.parametrize("family", ["linear", "LGBM"])
def test_an_audit_without_one_plain_sweep(family):
    table, outcome = simulated(size=400)
    table = table.assign(income=table.income.clip(upper=4).round(1), debt=table.debt.round())
    model = one_hot(estimator(family, 2)).fit(table, good := labels(outcome, 2))
    spec = {
        "model": {"positive_class": 1},
        "data": {"target": "good"},
        "features": ["income", "age", "region"],
        "pairs": [["age", "income"], ["region", "age"]],
        "effects": {"grid_points": 8, "ale_bins": 5, "pair_bins": 4, "interaction_features": 0},
        "checks": {"adverse_trend": False},
    }
    quick, plain = (
        run_audit(spec | {"execution": {"fast_paths": allowed}}, model, table.assign(good=good))
        for allowed in (True, False)
    )
    assert quick.provenance.sweep == (LINEAR if family == "linear" else TREES)
    assert plain.provenance.sweep == "plain"
    for name, expected in numbers(plain).items():
        np.testing.assert_allclose(numbers(quick)[name], expected, rtol=0, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("family", ["linear", "RandomForest", "LGBM", "XGB"])
@settings(max_examples=3)
@given(st.integers(0, 1000), st.sampled_from([60, 500]))
def test_scattered_questions_in_any_blocks(family, seed, block_rows):
    table, outcome = simulated(seed, size=130)
    predictor = predictor_of(one_hot(estimator(family, 3)).fit(table, labels(outcome, 3)), table, seed % 3)
    random, questions = np.random.default_rng(seed), []
    for names, size, rows in [(["income"], 400, 130), (["age"], 0, 130), (["region", "debt"], 900, 70)]:
        values = grid(table, *names, size=6, seed=seed).sample(size, replace=True, random_state=seed)
        questions.append((random.integers(rows, size=size), values))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fast, "COARSE", Tiling(block_rows, 10_000))
        sweep = fast_sweep(predictor, table)
    expected = Sweep(predictor, table).each_many(questions)
    for ours, theirs in zip(sweep.each_many(questions), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6 if family == "XGB" else 1e-12)
    assert sweep.used >= {LINEAR if family == "linear" else TREES} and not sweep.rejected
