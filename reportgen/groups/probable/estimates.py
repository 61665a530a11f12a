"""Shares and means of probable groups. The groups share their rows, so their estimates covary.

Errors come from each row's influence, with the loads taken as fixed. That is exact for the weighted estimate,
and slightly cautious for the regression estimate.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.moments import Moment, Quantity, moment
from reportgen.result.base import Estimate
from reportgen.stats import Mean, Share, Z, around, error_of_gap, normal_p, undefined

UNDETERMINED = "The probabilities cannot tell this group from the others."


@dataclass(frozen=True)
class Influence:
    """A row moves the estimate by its weight times b · (`constant` + `slope` × its value of `quantity`)."""

    moments: Floats
    constant: Floats  # cells by columns
    slope: Floats
    quantity: Quantity = "score"

    def covariance(self, other: "Influence") -> float:
        def term(first: Floats, second: Floats, power: int) -> float:
            sums = moment(self.moments, Moment(2, self.quantity, power) if power else Moment(2))
            return float(np.einsum("cj,cjk,ck->", first, sums, second))

        mixed = term(self.constant, other.slope, 1) + term(self.slope, other.constant, 1)
        return term(self.constant, other.constant, 0) + mixed + term(self.slope, other.slope, 2)

    @cached_property
    def error(self) -> float:
        return math.sqrt(max(self.covariance(self), 0))


def correlation(first: object, second: object) -> float:
    """Of two groups' estimates of one thing. Zero for known groups, which have no row in common."""
    probable = (ProbableShare, ProbableMean)
    if not (isinstance(first, probable) and isinstance(second, probable)):
        return 0.0
    errors = first.influence.error * second.influence.error
    return float(np.clip(first.influence.covariance(second.influence) / errors, -1, 1)) if errors else 0.0


@dataclass(frozen=True)
class ProbableShare(Share):
    """`rows` is zero if the estimator cannot determine it."""

    influence: Influence

    @property
    def bounds(self) -> tuple[float, float]:
        """Wilson's, with the estimate's own variance in place of the binomial one."""
        spread = Z**2 / self.rows
        reach = math.hypot(Z * self.influence.error, spread / 2)
        low, high = ((self.value + spread / 2 + side * reach) / (1 + spread) for side in (-1, 1))
        return float(np.clip(low, 0, self.value)), float(np.clip(high, self.value, 1))

    def correlation_with(self, other: Share) -> float:
        return correlation(self, other)

    def estimate(self, if_empty: str = "There are no rows.") -> Estimate:
        return undefined(UNDETERMINED) if self.whole and not self.rows else super().estimate(if_empty)

    def ratio_to(self, other: Share) -> Estimate:
        if self.whole and other.whole and not (self.rows and other.rows):
            return undefined(UNDETERMINED)
        return super().ratio_to(other)

    def p_against(self, other: Share) -> float:
        """With few events a share's own error is too small, so that of a common rate is the least."""
        if not (self.rows and other.rows and isinstance(other, ProbableShare)):
            return 1.0
        pooled = (self.value * self.rows + other.value * other.rows) / (self.rows + other.rows)
        common = [math.sqrt(pooled * (1 - pooled) / one.rows) for one in (self, other)]
        own = [self.influence.error, other.influence.error]
        error = max(error_of_gap(a, b, correlation(self, other)) for a, b in (common, own))
        return normal_p(self.value - other.value, error)


def as_independent(first: Share, second: Share) -> tuple[Share, Share]:
    """For methods that take counts: plain shares, with as many rows as give the gap its true error."""
    if not (isinstance(first, ProbableShare) and isinstance(second, ProbableShare)):
        return first, second
    binomial = sum(one.value * (1 - one.value) / one.rows for one in (first, second))
    error = error_of_gap(first.influence.error, second.influence.error, correlation(first, second))
    factor = binomial / error**2 if binomial and error else 1
    return (
        Share(first.part, first.whole, first.rows * factor),
        Share(second.part, second.whole, second.rows * factor),
    )


@dataclass(frozen=True)
class ProbableMean(Mean):
    influence: Influence
    size: float  # the group's expected number of rows

    @property
    def error(self) -> float:
        if self.rows <= 1:
            return math.nan
        return self.influence.error * math.sqrt(self.rows / (self.rows - 1))

    def estimate(self, if_empty: str = "There are no rows.", floor: float = -math.inf) -> Estimate:
        if self.size and not self.rows:
            return undefined(UNDETERMINED)
        return super().estimate(if_empty, floor)

    def _error_against(self, other: Mean) -> float:
        return error_of_gap(self.error, other.error, correlation(self, other))

    def p_against(self, other: Mean) -> float:
        if min(self.rows, other.rows) <= 1:
            return 1.0
        return normal_p(self.value - other.value, self._error_against(other), min(self.rows, other.rows))

    def standardized_against(self, other: Mean) -> Estimate:
        if not isinstance(other, ProbableMean) or min(self.rows, other.rows, self.size, other.size) <= 1:
            return undefined(UNDETERMINED)
        pooled = np.average([self.variance, other.variance], weights=[self.size - 1, other.size - 1])
        if not pooled > 0:
            return undefined("The output does not vary within these groups.")
        value, rows = (self.value - other.value) / math.sqrt(pooled), self.rows + other.rows
        return around(
            value, math.sqrt(self._error_against(other) ** 2 / pooled + value**2 / (2 * rows)), rows
        )
