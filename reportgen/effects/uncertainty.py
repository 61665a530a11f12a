"""Weighted means and their 95% bands, from stored per-row values."""

import numpy as np
from scipy.special import stdtrit

from reportgen.arrays import Floats
from reportgen.result.base import Curve, Estimate


def effective_rows(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum()) if len(weights) else 0.0


def mean_with_margin(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean down the rows, and half the width of its interval: NaN when one row is all there is."""
    shares = weights / weights.sum()
    mean = np.einsum("i,i...->...", shares, values)
    rows = effective_rows(weights)
    if rows < 2:
        return mean, np.full_like(mean, np.nan)
    variance = np.einsum("i,i...->...", shares**2, (values - mean) ** 2) * rows / (rows - 1)
    return mean, stdtrit(rows - 1, 0.975) * np.sqrt(variance)


def spread(values: Floats, weights: Floats) -> Floats:
    """The standard deviation down the rows."""
    deviations = values - np.average(values, axis=0, weights=weights)
    return np.sqrt(np.average(deviations**2, axis=0, weights=weights))


def curve(x: list[float | str], y: Floats, margin: Floats) -> Curve:
    return Curve(x=x, y=y.tolist(), low=(y - margin).tolist(), high=(y + margin).tolist())


def estimate(value: Floats | float, margin: Floats | float) -> Estimate:
    return Estimate(value=float(value), low=float(value - margin), high=float(value + margin))
