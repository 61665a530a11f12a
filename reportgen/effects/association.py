"""Which features go together in the data, whatever their kinds."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.grids import Observed, bin_edges, bin_of
from reportgen.stats import effective_rows

_BANDS = 10
_RARE_SHARE = 0.02
_WEAKEST = 0.2


class Associations:
    def __init__(self, features: Mapping[str, Feature], weights: Floats) -> None:
        self._features, self._weights = features, weights

    def partners(self, feature: Feature) -> list[Feature]:
        """The features clearly associated with this one, the closest first."""
        others = (name for name in sorted(self._features) if name != feature.name)
        strengths = {name: round(self._strength(feature.name, name), 9) for name in others}
        ranked = sorted(strengths, key=lambda name: -strengths[name])
        return [self._features[name] for name in ranked if strengths[name] >= _WEAKEST]

    def _strength(self, first: str, second: str) -> float:
        """The maximal correlation of the banded features, or 0 if chance could explain it."""
        rows, columns = self._bands[first], self._bands[second]
        height, width = rows.max() + 1, columns.max() + 1
        if min(height, width) < 2:
            return 0.0
        table = np.bincount(rows * width + columns, self._weights, height * width).reshape(height, width)
        scaled = table / np.sqrt(np.outer(table.sum(axis=1), table.sum(axis=0)))
        correlation = float(np.linalg.svd(scaled, compute_uv=False)[1])
        by_chance = (np.sqrt(height) + np.sqrt(width) + 1) / np.sqrt(effective_rows(self._weights))
        return correlation if correlation > by_chance else 0.0

    @cached_property
    def _bands(self) -> dict[str, Ints]:
        return {name: self._banded(feature) for name, feature in self._features.items()}

    def _banded(self, feature: Feature) -> Ints:
        bands = feature.codes.astype(np.int64)
        if not feature.is_categorical:
            edges = np.append(-np.inf, bin_edges(Observed.of(feature.numbers, self._weights), _BANDS))
            bands = np.where(bands == REGULAR, len(feature.levels) + bin_of(feature.numbers, edges), bands)
        # Two rare bands that happen to coincide would look like a perfect correlation.
        rare = np.bincount(bands, self._weights) < _RARE_SHARE * self._weights.sum()
        return np.unique(np.where(rare[bands], -1, bands), return_inverse=True)[1]
