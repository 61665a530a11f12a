"""Ordering a feature's levels so that neighbors hold similar people, as ALEPlot does."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from reportgen.arrays import Floats, Ints
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.grids import Observed

_CDF_POINTS = 100


class Similarity:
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
        cells = self._cells[other.name]
        width = int(cells.max()) + 1
        table = np.bincount(
            feature.codes * np.int64(width) + cells, self._weights, len(feature.levels) * width
        )
        shares = table.reshape(-1, width) / feature.level_weights(self._weights)[:, None]
        if other.is_categorical:
            return cdist(shares, shares, "cityblock") / 2
        cumulative = shares.cumsum(axis=1)
        return cdist(cumulative, cumulative, "chebyshev")

    @cached_property
    def _cells(self) -> dict[str, Ints]:
        return {f.name: f.codes if f.is_categorical else self._percentile_cells(f) for f in self._features}

    def _percentile_cells(self, feature: Feature) -> Ints:
        observed = Observed.of(feature.numbers, self._weights)
        # Whole-number weights count as repeated rows.
        repeated = np.array_equal(self._weights, np.round(self._weights))
        total = observed.weights.sum() if repeated else np.count_nonzero(feature.codes == REGULAR)
        ranks = np.floor(np.arange(_CDF_POINTS) * (total - 1) / (_CDF_POINTS - 1)) + 1
        cells = np.searchsorted(observed.quantiles(ranks / total), feature.numbers)
        return np.where(feature.codes == REGULAR, cells, _CDF_POINTS + feature.codes).astype(np.int32)
