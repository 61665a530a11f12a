"""How features go together in the data, whatever their kinds."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from reportgen.arrays import Floats, Ints, sums_by
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.grids import WeightedValues, bin_edges, bin_of
from reportgen.stats import effective_rows

_BANDS = 10
_RARE_SHARE = 0.02
_WEAKEST = 0.2
_CDF_POINTS = 100


class Associations:
    def __init__(self, features: Mapping[str, Feature], weights: Floats) -> None:
        self._features, self._weights = features, weights
        self._effective_rows = effective_rows(weights)

    def partners(self, feature: Feature, weakest: float = _WEAKEST) -> list[Feature]:
        """The features clearly associated with this one, the closest first."""
        others = (name for name in sorted(self._features) if name != feature.name)
        strengths = {name: round(self._strength(feature.name, name), 9) for name in others}
        ranked = sorted(strengths, key=lambda name: -strengths[name])
        return [self._features[name] for name in ranked if strengths[name] >= weakest]

    def _strength(self, first: str, second: str) -> float:
        """The maximal correlation of the banded features, or 0 if chance could explain it."""
        table = _cross_table(self._bands[first], self._bands[second], self._weights)
        height, width = table.shape
        if min(height, width) < 2:
            return 0.0
        scaled = table / np.sqrt(np.outer(table.sum(axis=1), table.sum(axis=0)))
        correlation = float(np.linalg.svd(scaled, compute_uv=False)[1])
        by_chance = (np.sqrt(height) + np.sqrt(width) + 1) / np.sqrt(self._effective_rows)
        return correlation if correlation > by_chance else 0.0

    @cached_property
    def _bands(self) -> dict[str, Ints]:
        return {name: self._banded(feature) for name, feature in self._features.items()}

    def _banded(self, feature: Feature) -> Ints:
        bands = feature.codes.astype(np.int64)
        if not feature.is_categorical:
            edges = np.append(-np.inf, bin_edges(WeightedValues.of(feature.numbers, self._weights), _BANDS))
            bands = np.where(bands == REGULAR, len(feature.levels) + bin_of(feature.numbers, edges), bands)
        # Two rare bands that happen to coincide would look like a perfect correlation.
        rare = np.bincount(bands, self._weights) < _RARE_SHARE * self._weights.sum()
        return np.unique(np.where(rare[bands], -1, bands), return_inverse=True)[1]


class LevelSimilarity:
    """Orders a feature's levels so that neighbors hold similar people, as ALEPlot does."""

    def __init__(self, features: Mapping[str, Feature], weights: Floats) -> None:
        self._features = [features[name] for name in sorted(features)]
        self._weights = weights

    def order(self, feature: Feature) -> Ints:
        """Level codes along the first axis of a classical scaling of the distances between levels."""
        count = len(feature.levels)
        distances = np.zeros((count, count))
        for other in self._features if count > 2 else ():
            if other.name != feature.name:
                distances += self._distances(feature, other)
        centering = np.eye(count) - 1 / count
        spreads, axes = np.linalg.eigh(-centering @ distances**2 @ centering / 2)
        # Rounding lets ties fall back on the levels' names; the axis's arbitrary sign is fixed by them too.
        coordinate = np.round(axes[:, -1] * np.sqrt(max(spreads[-1], 0)), 7)
        if coordinate.argmin() > coordinate.argmax():
            coordinate = -coordinate
        return np.argsort(coordinate, kind="stable")

    def _distances(self, feature: Feature, other: Feature) -> Floats:
        table = _cross_table(feature.codes, self._cells[other.name], self._weights)
        shares = table / feature.level_weights(self._weights)[:, None]
        if other.is_categorical:
            return cdist(shares, shares, "cityblock") / 2
        cumulative = shares.cumsum(axis=1)
        return cdist(cumulative, cumulative, "chebyshev")

    @cached_property
    def _cells(self) -> dict[str, Ints]:
        return {f.name: f.codes if f.is_categorical else self._percentile_cells(f) for f in self._features}

    def _percentile_cells(self, feature: Feature) -> Ints:
        observed = WeightedValues.of(feature.numbers, self._weights)
        # Whole-number weights count as repeated rows.
        repeated = np.array_equal(self._weights, np.round(self._weights))
        total = observed.weights.sum() if repeated else np.count_nonzero(feature.codes == REGULAR)
        ranks = np.floor(np.arange(_CDF_POINTS) * (total - 1) / (_CDF_POINTS - 1)) + 1
        cells = np.searchsorted(observed.quantiles(ranks / total), feature.numbers)
        return np.where(feature.codes == REGULAR, cells, _CDF_POINTS + feature.codes).astype(np.int32)


def _cross_table(rows: Ints, columns: Ints, weights: Floats) -> Floats:
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    cells = rows.astype(np.int64) * width + columns
    return sums_by(cells, weights, height * width).reshape(height, width)
