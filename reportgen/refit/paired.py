"""Statistics that keep each row's influence, so that two models on the same rows get paired intervals."""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, sums_by
from reportgen.result.base import Estimate
from reportgen.stats import around, undefined


@dataclass(frozen=True)
class Statistic:
    value: float
    influence: Floats  # each row's part in the sampling error

    def __add__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.value - other.value, self.influence - other.influence)

    def __mul__(self, factor: float) -> "Statistic":
        return Statistic(self.value * factor, self.influence * factor)

    def __truediv__(self, other: "Statistic") -> "Statistic":
        if not other.value > 0:
            return self * math.nan
        ratio = self.value / other.value
        return Statistic(ratio, (self.influence - ratio * other.influence) / other.value)

    @property
    def error(self) -> float:
        return math.sqrt((self.influence**2).sum())

    def estimate(self) -> Estimate:
        if math.isnan(self.value):
            return undefined("Not defined for these rows.")
        return around(self.value, self.error)

    def falls(self, least: float = 0) -> bool:
        """For a change: whether it is a fall of more than `least` that chance does not explain."""
        high = self.estimate().high
        return high is not None and high < 0 and self.value < -least


def weighted_mean(values: Floats, weights: Floats) -> Statistic:
    """A row with no weight is left out, and may lack a value."""
    if not weights.any():
        return Statistic(math.nan, np.zeros(len(weights)))
    values, shares = np.where(weights > 0, values, 0), weights / weights.sum()
    mean = float((shares * values).sum())
    return Statistic(mean, shares * (values - mean))


def auc(scores: Floats, target: Floats, weights: Floats) -> Statistic:
    """With DeLong's placement values as the influence."""
    positive, negative = (weights * (target == label) for label in (1, 0))
    if not (positive.any() and negative.any()):
        return Statistic(math.nan, np.zeros(len(weights)))
    ranks = np.unique(scores, return_inverse=True)[1]

    def share_below(side: Floats) -> Floats:
        at_rank = sums_by(ranks, side) / side.sum()
        return (at_rank.cumsum() - at_rank / 2)[ranks]

    beats = weighted_mean(share_below(negative), positive)
    beaten = weighted_mean(1 - share_below(positive), negative)
    return Statistic(beats.value, beats.influence + beaten.influence)


def r_squared(scores: Floats, target: Floats, weights: Floats) -> Statistic:
    known = weights * ~np.isnan(target)
    variance = weighted_mean((target - weighted_mean(target, known).value) ** 2, known)
    return (variance - weighted_mean((target - scores) ** 2, known)) / variance
