import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from reportgen.groups.performance import performance
from reportgen.intake.opening import open_scored_data
from reportgen.spec.loading import as_spec

RANDOM = np.random.default_rng(0)
SCORES, WEIGHTS = RANDOM.random(500), RANDOM.lognormal(size=500)


def measured(target, **model):
    spec = {
        "model": {"score_column": "score", **model},
        "data": {"target": "y", "weight": "w"},
        "outcome": {"favorable": "high", "threshold": 0.4},
    }
    table = pd.DataFrame({"score": SCORES, "y": target, "w": WEIGHTS})
    with open_scored_data(as_spec(spec), None, table) as scored:
        return {next(iter(dict(one).values())): one.estimate for one in performance(scored)}


@pytest.mark.parametrize(
    ("name", "oracle", "outputs"),
    [
        ("auc", metrics.roc_auc_score, SCORES),
        ("brier", metrics.brier_score_loss, SCORES),
        ("accuracy", metrics.accuracy_score, SCORES >= 0.4),
    ],
)
def test_a_classifiers_metrics_match_scikit_learn(name, oracle, outputs):
    target = (np.random.default_rng(1).random(500) < SCORES).astype(int)
    estimate = measured(target, positive_class=1)[name]
    assert estimate.low < estimate.value == pytest.approx(oracle(target, outputs, sample_weight=WEIGHTS))


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("rmse", metrics.root_mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("r2", metrics.r2_score),
    ],
)
def test_a_regressions_metrics_match_scikit_learn(name, oracle):
    target = SCORES + np.random.default_rng(1).normal(0.1, 0.2, 500)
    estimate = measured(target, task="regression")[name]
    assert estimate.low < estimate.value == pytest.approx(oracle(target, SCORES, sample_weight=WEIGHTS))
