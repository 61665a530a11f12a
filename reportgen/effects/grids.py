"""Where on a numeric feature the model is asked: grid points and bin edges, all observed values."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, sums_by

_TAIL_SHARE = 0.01


@dataclass(frozen=True)
class WeightedValues:
    """A feature's distinct quantities, ascending, with the weight of the rows at each."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, numbers: Floats, weights: Floats) -> "WeightedValues":
        regular = ~np.isnan(numbers)
        values, places = np.unique(numbers[regular], return_inverse=True)
        return cls(values, sums_by(places, weights[regular]))

    def quantiles(self, shares: Floats | list[float]) -> Floats:
        """The smallest values with at least these shares of the weight at or below them."""
        cumulative = np.cumsum(self.weights)
        # The slack keeps a rank that is a whole number from being pushed up by rounding.
        return self.values[np.searchsorted(cumulative, np.multiply(shares, cumulative[-1] * (1 - 1e-13)))]

    def median(self) -> float:
        return float(self.quantiles([0.5])[0])

    def between(self, low: float, high: float) -> "WeightedValues":
        """The values strictly between the two."""
        inside = slice(np.searchsorted(self.values, low, "right"), np.searchsorted(self.values, high, "left"))
        return WeightedValues(self.values[inside], self.weights[inside])

    def bulk(self) -> tuple[float, float]:
        """The range without outliers: values further from the middle 98% than that is wide."""
        low, high = self.quantiles([_TAIL_SHARE, 1 - _TAIL_SHARE])
        near = self.between(2 * low - high, 2 * high - low).values if high > low else self.values
        return float(near[0]), float(near[-1])


def bin_edges(observed: WeightedValues, bins: int) -> Floats:
    """Quantile edges. A bin lost to ties is spent on halving the bin that has the most rows inside it."""
    if len(observed.values) <= bins + 1:
        return observed.values
    edges = list(np.unique(observed.quantiles(np.arange(bins + 1) / bins)))
    insides = [observed.between(edges[k], edges[k + 1]) for k in range(len(edges) - 1)]
    loads = [inside.weights.sum() for inside in insides]
    while len(edges) <= bins:
        k = int(np.argmax(np.round(np.divide(loads, max(loads)), 9)))
        edges.insert(k + 1, insides[k].median())
        insides[k : k + 1] = [observed.between(edges[j], edges[j + 1]) for j in (k, k + 1)]
        loads[k : k + 1] = [inside.weights.sum() for inside in insides[k : k + 2]]
    return np.array(edges)


def grid_points(observed: WeightedValues, count: int) -> Floats:
    """Half of the points follow the rows; the others fill the widest gaps, to draw the tails too."""
    if len(observed.values) <= count:
        return observed.values
    low, high = observed.bulk()
    points = bin_edges(observed, max(count // 2, 1))
    if count >= len(points) + 2:
        points = np.union1d(points, [low, high])
    while len(points) < count:
        places = np.searchsorted(observed.values, points)
        widths = np.diff(points.clip(low, high)) + 1e-12 * np.diff(points)
        k = int(np.argmax(np.where(np.diff(places) > 1, widths, -1)))
        inside = observed.values[places[k] + 1 : places[k + 1]]
        points = np.insert(points, k + 1, inside[np.argmin(np.abs(inside - (points[k] + points[k + 1]) / 2))])
    return points


def bin_of(numbers: Floats, edges: Floats) -> np.ndarray:
    """Bins are closed on the right, the first on both sides. A value outside the edges joins the nearest."""
    return (np.searchsorted(edges, numbers, "left") - 1).clip(0, len(edges) - 2)
