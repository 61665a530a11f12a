"""How well the model predicts overall, with intervals."""

import math
from typing import Any

from reportgen.groups.statistics import GroupStatistics, Outcomes
from reportgen.intake.decision import is_positive
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Estimate
from reportgen.result.scope import Metric
from reportgen.stats import Mean, around, undefined


def performance(scored: ScoredData) -> list[Metric]:
    """Empty without true outcomes."""
    if scored.tally.target is None:
        return []
    known, model = GroupStatistics.everyone(scored.tally, scored.decision).outcomes, scored.model
    if not known.rows:
        return []
    rows = (
        _regression(known) if model.task == "regression" else _classification(known, model.units.probability)
    )
    return [Metric(**dict(zip(Metric.model_fields, row, strict=True))) for row in rows]


def _classification(known: Outcomes, probability: bool) -> list[tuple[Any, ...]]:
    rows: list[tuple[Any, ...]] = [("auc", "AUC", "number", "high", known.auc.estimate())]
    if known.rule.basis != "median":
        right = known.share(is_positive(known.rule, known.scores) == (known.target == 1))
        false_positives = known.false_positive_rate.estimate("No row is truly negative.")
        false_negatives = known.false_negative_rate.estimate("No row is truly positive.")
        rows += [
            ("accuracy", "Accuracy", "share", "high", right.estimate()),
            ("false_positive_rate", "False positive rate", "share", "low", false_positives),
            ("false_negative_rate", "False negative rate", "share", "low", false_negatives),
        ]
    if probability:
        rows.append(("brier", "Brier score", "number", "low", _excess_error(known, 0).estimate(floor=0)))
    return rows


def _regression(known: Outcomes) -> list[tuple[Any, ...]]:
    squared = _excess_error(known, 0).estimate(floor=0)
    value, low, high = (
        None if end is None else math.sqrt(end) for end in (squared.value, squared.low, squared.high)
    )
    return [
        ("rmse", "Root mean squared error", "output", "low", Estimate(value=value, low=low, high=high)),
        ("mae", "Mean absolute error", "output", "low", known.absolute_error.estimate(floor=0)),
        ("r2", "R²", "number", "high", _r_squared(known)),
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

    Inside a cell of several rows, the residuals are taken to be normal.
    """
    residuals, spread = known.target - known.scores, known.residual_variances
    deviations = known.target - known.mean(known.target).value
    within = 4 * spread * (residuals - share * deviations) ** 2 + 2 * (spread * (1 - share)) ** 2
    return known.mean(known.squared_errors - share * (deviations**2 + spread), within)
