"""95% intervals and tests for shares and means. Counts are effective ones, so weights are allowed for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy import special

from reportgen.arrays import Floats, Mask
from reportgen.result.base import Curve, Estimate

ALPHA = 0.05  # a p-value under it is not put down to chance
MIN_ROWS = 30  # no conclusion is drawn on a group with fewer
DRAWS = 400
_HIGHEST_FLOOR = 1e-3
Z = float(special.ndtri(0.975))
# An exact test adds nothing to the score test once every cell of the table expects this many rows.
_AMPLE_FOR_SCORE_TEST = 100_000


def effective_rows(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else 0.0


def _weighted_mean(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean down the rows, and that mean's variance: NaN when one row is all there is."""
    shares, rows = weights / weights.sum(), effective_rows(weights)
    mean = np.einsum("i,i...->...", shares, values)
    squares = np.einsum("i,i...->...", shares**2, (values - mean) ** 2)
    return mean, squares * rows / (rows - 1 if rows >= 2 else math.nan)


def mean_with_margin(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean down the rows, and half the width of its interval."""
    mean, variance = _weighted_mean(values, weights)
    return mean, special.stdtrit(effective_rows(weights) - 1, 0.975) * np.sqrt(variance)


def spread(values: Floats, weights: Floats) -> Floats:
    """The standard deviation down the rows."""
    deviations = values - np.average(values, axis=0, weights=weights)
    return np.sqrt(np.average(deviations**2, axis=0, weights=weights))


def log_odds_floor(probabilities: Floats) -> float:
    """What stands in for an exact 0, as a forest gives: half of the least probability that does occur."""
    margins = np.minimum(probabilities, 1 - probabilities)
    return float(np.min(margins[margins > 0] / 2, initial=_HIGHEST_FLOOR))


def log_odds(probabilities: Floats, floor: float) -> Floats:
    """An exact 0 counts as `floor`, and an exact 1 as 1 - `floor`."""
    certain = -special.logit(floor)
    return np.nan_to_num(special.logit(probabilities), posinf=certain, neginf=-certain)


def curve(x: list[float | str], y: Floats, margin: Floats) -> Curve:
    return Curve(x=x, y=y.tolist(), low=(y - margin).tolist(), high=(y + margin).tolist())


def estimate(value: Floats | float, margin: Floats | float) -> Estimate:
    return Estimate(value=float(value), low=float(value - margin), high=float(value + margin))


def undefined(reason: str) -> Estimate:
    return Estimate(reason=reason)


def holm(p_values: Sequence[float], comparisons: float) -> list[float]:
    """Holm's correction. Comparisons beyond those given count as having found nothing."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.asarray(p_values)[order] * (comparisons - np.arange(len(order)))
    )
    return np.minimum(adjusted, 1).tolist()


def normal_p(value: float, error: float, rows: float = math.inf) -> float:
    """Two-sided, against zero. A value without any sampling error is certain."""
    if not error > 0:
        return 0.0 if value and error == 0 else 1.0
    return float(2 * special.stdtr(max(rows - 1, 1), -abs(value) / error))


def around(value: float, error: float, rows: float = math.inf, floor: float = -math.inf) -> Estimate:
    reach = special.stdtrit(min(max(rows - 1, 1), 1e9), 0.975) * error
    return Estimate(value=value, low=max(value - reach, floor), high=value + reach)


def from_draws(value: float, draws: Floats, floor: float = -math.inf) -> Estimate:
    """Spans both the percentile and the basic bootstrap interval: maxima and absolute values are biased."""
    low, high = np.quantile(draws, [0.025, 0.975])
    reach = max(value - low, high - value, 0.0)
    return Estimate(value=value, low=max(value - reach, floor), high=value + reach)


def p_from_null(value: float, null: Floats, rows: float) -> float:
    """For a statistic that is never negative, given draws of it under no effect.

    An F distribution is fitted to their squares, since corrections need tails far beyond the draws.
    """
    squares = null.clip(min=0) ** 2
    if value <= 0 or not squares.var() > 0:
        return float(value <= squares.max() ** 0.5)
    freedom = 2 * squares.mean() ** 2 / squares.var()
    return float(special.fdtrc(freedom, max(rows - 1, 1), value**2 / squares.mean()))


def redrawn_shares(shares: Floats, rows: float, rng: np.random.Generator) -> Floats:
    """Shares that other samples of `rows` rows might have given: draws by shares."""
    counts = rng.standard_gamma(shares * rows, (DRAWS, len(shares)))
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)


def errors_of_means(values: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Sampling errors that the weighted means of the columns might have: draws by columns."""
    shares, rows = weights / weights.sum(), effective_rows(weights)
    influence = shares[:, None] * (values - shares @ values) * math.sqrt(rows / max(rows - 1, 1))
    sizes, directions = np.linalg.eigh(influence.T @ influence)
    # The symmetric root is unique, so rounding in the model's last digit cannot change the draws.
    root = (directions * np.sqrt(sizes * (sizes > 1e-12 * sizes[-1]))) @ directions.T
    return rng.standard_normal((DRAWS, len(root))) @ root


def difference(first: Estimate, second: Estimate, *, correlation: float = 0) -> Estimate:
    """From the estimates' own intervals (Newcombe's method for shares)."""
    ends = np.array([[one.value, one.low, one.high] for one in (first, second)], dtype=float)
    if np.isnan(ends[:, 0]).any():
        return undefined(first.reason or second.reason or "")
    (a, a_low, a_high), (b, b_low, b_high) = ends
    return Estimate(
        value=a - b,
        low=a - b - error_of_gap(a - a_low, b_high - b, correlation),
        high=a - b + error_of_gap(a_high - a, b - b_low, correlation),
    )


def error_of_gap(first: float, second: float, correlation: float) -> float:
    """Of the difference between two estimates with these errors."""
    return math.hypot(first - correlation * second, second * math.sqrt(1 - correlation**2))


@lru_cache(maxsize=4096)  # the tables and the checks ask about the same counts
def _fisher_p(*table: tuple[int, int]) -> float:
    from scipy.stats import fisher_exact

    return float(fisher_exact(table).pvalue)


@dataclass(frozen=True)
class Share:
    part: float
    whole: float
    rows: float  # effective

    @classmethod
    def of(cls, chosen: Mask, weights: Floats) -> "Share":
        return cls(float(weights[chosen].sum()), float(weights.sum()), effective_rows(weights))

    @property
    def value(self) -> float:
        return min(self.part / self.whole, 1.0) if self.whole else math.nan

    @property
    def bounds(self) -> tuple[float, float]:
        """Wilson's, which stay wide at 0 and at 1."""
        share, spread = self.value, Z**2 / self.rows
        reach = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
        low, high = ((share + spread / 2 + side * reach) / (1 + spread) for side in (-1, 1))
        return (low if share > 0 else 0.0), (high if share < 1 else 1.0)

    def estimate(self, if_empty: str = "There are no rows.") -> Estimate:
        if not self.whole:
            return undefined(if_empty)
        low, high = self.bounds
        return Estimate(value=self.value, low=low, high=high)

    def correlation_with(self, other: "Share") -> float:
        """Zero, since known groups have no row in common."""
        return 0.0

    def ratio_to(self, other: "Share") -> Estimate:
        """With Donner and Zou's interval. The value comes from exact fractions: 12/20 over 15/20 is 0.8."""
        if not (self.whole and other.part):
            return undefined("The reference group's rate is zero.")
        value = Fraction(self.part) * Fraction(other.whole) / (Fraction(self.whole) * Fraction(other.part))
        a, b, (a_low, a_high), (b_low, b_high) = self.value, other.value, self.bounds, other.bounds
        low_term, high_term = a_low * (2 * a - a_low), a_high * (2 * a - a_high)
        correlation = self.correlation_with(other)
        low_product = a * b - correlation * (a - a_low) * (b_high - b)
        high_product = a * b - correlation * (a_high - a) * (b - b_low)
        low_root = math.sqrt(max(low_product**2 - low_term * b_high * (2 * b - b_high), 0))
        high_root = math.sqrt(max(high_product**2 - high_term * b_low * (2 * b - b_low), 0))
        low = low_term / (low_product + low_root) if a_low else 0.0
        high = (high_product + high_root) / (b_low * (2 * b - b_low)) if b_low else None
        return Estimate(value=float(value), low=low, high=high)

    def p_against(self, other: "Share") -> float:
        """Two-sided: Fisher's exact test for plain counts, and the score test for weighted ones."""
        if not (self.whole and other.whole):
            return 1.0
        rows = self.rows + other.rows
        pooled = (self.value * self.rows + other.value * other.rows) / rows
        expected = min(pooled, 1 - pooled) * min(self.rows, other.rows)
        if self._is_count and other._is_count and expected < _AMPLE_FOR_SCORE_TEST:
            return _fisher_p(
                *((round(one.value * one.rows), round((1 - one.value) * one.rows)) for one in (self, other))
            )
        error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / self.rows + 1 / other.rows))
        return normal_p(self.value - other.value, error)

    @property
    def _is_count(self) -> bool:
        return all(abs(count - round(count)) < 1e-6 for count in (self.rows, self.value * self.rows))


@dataclass(frozen=True)
class Mean:
    value: float
    variance: float  # of one row, not of the mean
    rows: float  # effective

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Mean":
        if not len(values):
            return cls(math.nan, math.nan, 0)
        (mean, variance), rows = _weighted_mean(values, weights), effective_rows(weights)
        return cls(float(mean), float(variance) * rows, rows)

    @classmethod
    def of_buckets(cls, values: Floats, weights: Floats, rows: float, within: Floats | float) -> "Mean":
        """From each bucket's mean and inner variance. A tally has no row weights, hence Kish's size."""
        if not len(values):
            return cls(math.nan, math.nan, 0)
        mean = float(np.average(values, weights=weights))
        spread = float(np.average((values - mean) ** 2 + within, weights=weights))
        return cls(mean, spread * rows / (rows - 1) if rows > 1 else math.nan, rows)

    @property
    def error(self) -> float:
        return math.sqrt(self.variance / self.rows) if self.rows else math.nan

    def estimate(self, if_empty: str = "There are no rows.", floor: float = -math.inf) -> Estimate:
        return around(self.value, self.error, self.rows, floor) if self.rows else undefined(if_empty)

    def p_against(self, other: "Mean") -> float:
        error = math.hypot(self.error, other.error)
        return normal_p(self.value - other.value, error, min(self.rows, other.rows))

    def standardized_against(self, other: "Mean") -> Estimate:
        """Cohen's d."""
        if not (self.rows and other.rows):
            return undefined("There are no rows.")
        rows = self.rows + other.rows
        squares = np.nansum([(one.rows - 1) * one.variance for one in (self, other)])
        if rows <= 2 or not squares > 0:
            return undefined("The output does not vary within these groups.")
        value = (self.value - other.value) / math.sqrt(squares / (rows - 2))
        return around(value, math.sqrt(1 / self.rows + 1 / other.rows + value**2 / (2 * rows)), rows - 1)


def delong(
    positive: Floats, negative: Floats, positive_rows: float, negative_rows: float
) -> tuple[Floats, Floats]:
    """AUCs and their variances, along the last axis. NaN where a class has no weight."""
    with np.errstate(invalid="ignore", divide="ignore"):
        positive, negative = (side / side.sum(axis=-1, keepdims=True) for side in (positive, negative))
    beats, beaten_by = negative.cumsum(axis=-1) - negative / 2, 1 - positive.cumsum(axis=-1) + positive / 2
    value = (positive * beats).sum(axis=-1, keepdims=True).clip(0, 1)
    variances = [
        (shares * (placed - value) ** 2).sum(axis=-1) / (rows - 1 if rows > 1 else math.nan)
        for shares, placed, rows in ((positive, beats, positive_rows), (negative, beaten_by, negative_rows))
    ]
    return value[..., 0], variances[0] + variances[1]


@dataclass(frozen=True)
class Auc:
    value: float
    error: float
    rows: float  # effective, of the rarer class

    @classmethod
    def of(cls, positive: Floats, negative: Floats, positive_rows: float, negative_rows: float) -> "Auc":
        """From each class's weight at each distinct score, in rising order, with DeLong's standard error."""
        if not (positive.sum() and negative.sum()):
            return cls(math.nan, math.nan, 0)
        value, variance = delong(positive, negative, positive_rows, negative_rows)
        return cls(float(value), math.sqrt(variance), min(positive_rows, negative_rows))

    def estimate(self) -> Estimate:
        if not self.rows:
            return undefined("These rows do not include both true outcomes.")
        if not (self.error > 0 and 0 < self.value < 1):
            return Share(self.value, 1, self.rows).estimate()
        log_odds = around(special.logit(self.value), self.error / (self.value * (1 - self.value)), self.rows)
        return Estimate(value=self.value, low=special.expit(log_odds.low), high=special.expit(log_odds.high))

    def p_against(self, other: "Auc") -> float:
        """With the error of one AUC shared by both, since a small group's own error vanishes near 1."""
        if not (self.rows and other.rows):
            return 1.0
        larger, smaller = sorted((self, other), key=lambda auc: -auc.rows)
        borrowed = larger.error * math.sqrt(larger.rows / smaller.rows)
        error = math.hypot(larger.error, max(smaller.error, borrowed))
        return normal_p(self.value - other.value, error, smaller.rows)
