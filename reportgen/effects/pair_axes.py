"""One feature of a pair, cut into few enough places for a map."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, sums_by
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.ale import LocalEffects
from reportgen.effects.grids import Observed, bin_edges, bin_of, grid_points
from reportgen.effects.ice import levels_that_matter
from reportgen.effects.plan import stated_edges, stated_levels, stated_numbers
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Value

_POINTS = 12
_MOST_LEVELS = 16
MOST_STATED_POINTS = 60


@dataclass(frozen=True)
class Side:
    feature: Feature
    places: Floats | Ints  # quantities, or level codes
    cell_of_row: Ints  # -1 for a row that lies in no cell
    cell_count: int

    @property
    def values(self) -> pd.Series:
        if self.feature.is_categorical:
            return self.feature.values_of_levels(self.places.astype(np.int64))
        return self.feature.values_of_numbers(self.places.astype(float))

    @property
    def shown(self) -> list[Value]:
        if self.feature.is_categorical:
            return [self.feature.levels[int(code)] for code in self.places]
        return self.feature.shown(self.places)


def grid_side(scored: ScoredData, local: LocalEffects) -> Side:
    """For a PDP. Each row's cell is its nearest point."""
    feature = local.axis.feature
    if feature.is_categorical:
        stated = stated_levels(scored.spec, feature, "grid")
        return _level_side(feature, _chosen_levels(local) if stated is None else stated[:MOST_STATED_POINTS])
    points = stated_numbers(scored.spec, feature, "grid")
    if points is None:
        count = min(_POINTS, scored.spec.effects.grid_points)
        points = grid_points(Observed.of(feature.numbers, scored.dataset.weights), count)
    points = _thinned(points)
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, feature.numbers)
    return Side(feature, points, np.where(feature.codes == REGULAR, nearest, -1), len(points))


def binned_side(scored: ScoredData, local: LocalEffects) -> Side:
    """For ALE. Each row's cell is its bin, or its level."""
    feature = local.axis.feature
    if feature.is_categorical:
        return _level_side(feature, _chosen_levels(local))
    edges = stated_edges(scored.spec, feature)
    if edges is None:
        edges = bin_edges(Observed.of(feature.numbers, scored.dataset.weights), scored.spec.effects.pair_bins)
    edges = _thinned(edges)
    inside = (feature.numbers >= edges[0]) & (feature.numbers <= edges[-1])
    return Side(feature, edges, np.where(inside, bin_of(feature.numbers, edges), -1), len(edges) - 1)


def cell_weights(first: Side, second: Side, weights: Floats) -> tuple[Ints, Floats]:
    """Each row's cell in the flattened map, or -1, and the map of the rows' weight."""
    inside = (first.cell_of_row >= 0) & (second.cell_of_row >= 0)
    cells = np.where(inside, first.cell_of_row * second.cell_count + second.cell_of_row, -1)
    totals = sums_by(cells[inside], weights[inside], first.cell_count * second.cell_count)
    return cells, totals.reshape(first.cell_count, second.cell_count)


def _chosen_levels(local: LocalEffects) -> Ints:
    return levels_that_matter(local.fit(), _MOST_LEVELS)


def _level_side(feature: Feature, levels: Ints) -> Side:
    place_of = np.full(len(feature.levels), -1)
    place_of[levels] = np.arange(len(levels))
    return Side(feature, levels, place_of[feature.codes], len(levels))


def _thinned(points: Floats) -> Floats:
    return points[np.linspace(0, len(points) - 1, min(len(points), MOST_STATED_POINTS)).round().astype(int)]
