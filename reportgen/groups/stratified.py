"""Two groups' rates compared within each of several strata, and combined by Mantel and Haenszel's method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.result.base import Estimate
from reportgen.stats import Share, Z, undefined

_LEAST_EXPECTED = 5  # in each cell of a stratum, for the test of whether strata differ


@dataclass(frozen=True)
class Stratified:
    ratio: Estimate  # of the rates
    odds_ratio: Estimate  # of the other outcome than the one that the rates count
    p_value: float = 1.0
    p_strata_differ: float | None = None


def mantel_haenszel(strata: Sequence[tuple[Share, Share]]) -> Stratified:
    """Each stratum has the group's rate and the reference's, and rows of both."""
    from statsmodels.stats.contingency_tables import StratifiedTable

    if not strata:
        apart = undefined("No segment has rows of both groups.")
        return Stratified(apart, apart)
    # Indexed by group, then by not favored and favored, then by stratum.
    counts = np.array([[[one.whole * (1 - one.value), one.whole * one.value] for one in s] for s in strata])
    counts = counts.transpose(1, 2, 0) * _rows_per_weight(strata)
    ratio, varied = _ratio(counts), counts.sum(axis=0).all(axis=0) & (counts.sum(axis=(0, 1)) > 1)
    if not varied.any():
        return Stratified(ratio, undefined("Within each segment, everyone gets the same decision."))
    with np.errstate(divide="ignore", invalid="ignore"):
        table = StratifiedTable(counts[..., varied])
        p_value, odds_ratio = float(table.test_null_odds().pvalue), float(table.oddsratio_pooled)
        if not 0 < odds_ratio < math.inf:
            return Stratified(ratio, undefined("One group always gets the same decision."), p_value)
        low, high = table.oddsratio_pooled_confint()
        expected = counts.sum(axis=0).min(axis=0) * counts.sum(axis=1).min(axis=0) / counts.sum(axis=(0, 1))
        ample = counts[..., expected >= _LEAST_EXPECTED]
        differ = StratifiedTable(ample).test_equal_odds().pvalue if ample.shape[2] > 1 else math.nan
    estimate = Estimate(value=odds_ratio, low=low, high=high)
    return Stratified(ratio, estimate, p_value, float(differ) if math.isfinite(differ) else None)


def _rows_per_weight(strata: Sequence[tuple[Share, Share]]) -> float:
    """Scales weights to counts that vary as the weighted rows do. One factor changes no estimate."""
    weights, rows = (
        np.array([[getattr(one, key) for one in s] for s in strata]) for key in ("whole", "rows")
    )
    say = 1 / (1 / weights).sum(axis=1)
    return float(say.sum() / (say**2 @ (1 / rows).sum(axis=1)))


def _ratio(counts: np.ndarray) -> Estimate:
    """With Greenland and Robins's interval, which statsmodels lacks."""
    (own, other), (own_rows, other_rows) = counts[:, 1], counts.sum(axis=1)
    rows = own_rows + other_rows
    above, below = (own * other_rows / rows).sum(), (other * own_rows / rows).sum()
    if not below:
        return undefined("The reference group's rate is zero.")
    if not above:  # the rule of three, since zero has no logarithm
        return Estimate(value=0, low=0, high=3 / below)
    variance = ((own_rows * other_rows * (own + other) - own * other * rows) / rows**2).sum() / (
        above * below
    )
    reach = math.exp(Z * math.sqrt(max(variance, 0)))
    return Estimate(value=above / below, low=above / below / reach, high=above / below * reach)
