"""How well the model predicts overall, with intervals."""

import math

import numpy as np

from reportgen.groups.statistics import GroupStatistics, Outcomes
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Estimate
from reportgen.result.scope import Metric
from reportgen.stats import Mean, around, difference, undefined


def performance(scored: ScoredData) -> list[Metric]:
    """Empty without true outcomes."""
    if scored.tally.target is None:
        return []
    known, model = GroupStatistics.everyone(scored.tally, scored.decision).outcomes, scored.model
    if not known.rows:
        return []
    return (
        _regression(known) if model.task == "regression" else _classification(known, model.units.probability)
    )


def _classification(known: Outcomes, probability: bool) -> list[Metric]:
    metrics = [Metric(name="auc", label="AUC", unit="number", better="high", estimate=known.auc.estimate())]
    if known.rule.basis != "median":
        right = known.share(known.decided_positive == (known.target == 1)).estimate()
        metrics.append(Metric(name="accuracy", label="Accuracy", unit="share", better="high", estimate=right))
        for name, rate in known.error_rates().items():
            label = name.replace("_", " ").capitalize()
            metrics.append(Metric(name=name, label=label, unit="share", better="low", estimate=rate))
    if probability:
        brier = _excess_error(known, 0).estimate(floor=0)
        metrics.append(Metric(name="brier", label="Brier score", unit="number", better="low", estimate=brier))
    for name, label, estimate in (("gini", "Gini", _gini(known)), ("ks", "KS", _ks(known))):
        metrics.append(Metric(name=name, label=label, unit="number", better="high", estimate=estimate))
    return metrics


def _gini(known: Outcomes) -> Estimate:
    auc = known.auc.estimate()
    ends = {key: 2 * end - 1 for key in ("value", "low", "high") if (end := getattr(auc, key)) is not None}
    return Estimate(**ends, reason=auc.reason)


def _ks(known: Outcomes) -> Estimate:
    """Kolmogorov and Smirnov's distance between the classes. The interval is for the cut that gives it."""
    classes = known.negatives, known.positives
    if not all(one.rows for one in classes):
        return known.auc.estimate()
    cuts = np.unique(known.scores)
    up_to = [
        np.append(0, np.cumsum(one.weights))[np.searchsorted(one.scores, cuts, side="right")]
        for one in classes
    ]
    cut = cuts[np.abs(up_to[0] / up_to[0][-1] - up_to[1] / up_to[1][-1]).argmax()]
    less, more = sorted((one.share(one.scores <= cut) for one in classes), key=lambda share: share.value)
    gap = difference(more.estimate(), less.estimate())
    return gap.model_copy(update={"low": max(gap.low or 0, 0)})


def _regression(known: Outcomes) -> list[Metric]:
    squared = _excess_error(known, 0).estimate(floor=0)
    value, low, high = (
        None if end is None else math.sqrt(end) for end in (squared.value, squared.low, squared.high)
    )
    rmse, mae = Estimate(value=value, low=low, high=high), known.absolute_error.estimate(floor=0)
    return [
        Metric(name="rmse", label="Root mean squared error", unit="output", better="low", estimate=rmse),
        Metric(name="mae", label="Mean absolute error", unit="output", better="low", estimate=mae),
        Metric(name="r2", label="R²", unit="number", better="high", estimate=_r_squared(known)),
    ]


def _r_squared(known: Outcomes) -> Estimate:
    deviations = known.target - known.mean(known.target).value
    variance = known.mean(deviations**2 + known.residual_variances).value
    if not variance > 0 or known.target.min() == known.target.max():
        return undefined("The true outcome does not vary.")
    unexplained = known.mean(known.squared_errors).value / variance
    return around(1 - unexplained, _excess_error(known, unexplained).error / variance, known.effective_rows)


def _excess_error(known: Outcomes, share: float) -> Mean:
    """Each row's squared error, less `share` of its squared distance from the mean outcome.

    Inside a bucket of several rows, the residuals are taken to be normal.
    """
    residuals, spread = known.target - known.scores, known.residual_variances
    deviations = known.target - known.mean(known.target).value
    within = 4 * spread * (residuals - share * deviations) ** 2 + 2 * (spread * (1 - share)) ** 2
    return known.mean(known.squared_errors - share * (deviations**2 + spread), within)
