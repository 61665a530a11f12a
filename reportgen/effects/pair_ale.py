"""Second-order ALE, by ALEPlot's conventions: what two features do beyond their separate effects."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from reportgen.arrays import Floats, sums_by
from reportgen.effects.ale import Link
from reportgen.effects.local import covering_sample
from reportgen.effects.pair_axes import Side, cell_weights
from reportgen.intake.scored_data import ScoredData
from reportgen.sweep.plain import Sweep


def second_order_ale(scored: ScoredData, sweep: Sweep, link: Link, first: Side, second: Side) -> Floats:
    """Values at `first.places` by `second.places`. At most one of the two is categorical."""
    if second.feature.is_categorical:
        return second_order_ale(scored, sweep, link, second, first).T
    counts = cell_weights(first, second, scored.dataset.weights)[1]
    differences = _mean_double_differences(scored, sweep, link, first, second)
    surface = np.pad(differences.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    # A level is a line of the surface, where a bin lies between two lines.
    is_levels = first.feature.is_categorical
    down = _main_effect(_between(surface.T).T, _between(counts) if is_levels else counts)
    across = _main_effect((surface if is_levels else _between(surface)).T, counts.T)
    surface = surface - down[:, None] - across
    cells = _between((surface if is_levels else _between(surface)).T).T
    return surface - np.average(cells, weights=counts)


def _mean_double_differences(
    scored: ScoredData, sweep: Sweep, link: Link, first: Side, second: Side
) -> Floats:
    sample = covering_sample(scored, cell_weights(first, second, scored.dataset.weights)[0])
    rows, weights = sample.rows, sample.weights
    down, across = first.cell_of_row[rows], second.cell_of_row[rows]
    shape = (len(first.places) - 1, len(second.places) - 1)
    if first.feature.is_categorical:
        # Each row takes the steps to and from its own level.
        down = np.concatenate([down - 1, down])
        takes = (down >= 0) & (down < shape[0])
        twice = np.tile(np.arange(len(rows)), 2)[takes]
        down, rows, weights, across = down[takes], rows[twice], weights[twice], across[twice]
    corners = {
        first.feature.name: first.values.take(np.concatenate([down, down, down + 1, down + 1])),
        second.feature.name: second.values.take(np.concatenate([across, across + 1, across, across + 1])),
    }
    settings = pd.DataFrame({name: values.reset_index(drop=True) for name, values in corners.items()})
    outputs = link(sweep.each(np.tile(rows, 4), settings)).reshape(4, -1)
    cells, size = down * shape[1] + across, shape[0] * shape[1]
    totals = sums_by(cells, weights, size)
    sums = sums_by(cells, weights * ((outputs[3] - outputs[2]) - (outputs[1] - outputs[0])), size)
    # An empty cell copies the nearest one that has rows.
    middles = np.stack(np.meshgrid(_middles(first), _middles(second), indexing="ij"), axis=-1).reshape(-1, 2)
    filled = np.flatnonzero(totals)
    nearest = filled[cdist(middles, middles[filled]).argmin(axis=1)]
    return (sums[nearest] / totals[nearest]).reshape(shape)


def _middles(side: Side) -> Floats:
    places = np.arange(len(side.places)) if side.feature.is_categorical else side.places
    return _between(places.astype(float)) / float(np.ptp(places))


def _between(lines: Floats) -> Floats:
    return (lines[1:] + lines[:-1]) / 2


def _main_effect(lines: Floats, counts: Floats) -> Floats:
    """The steps from line to line, averaged over the rows that take them, and accumulated."""
    counts = np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0))
    return np.append(0, np.average(np.diff(lines, axis=0), axis=1, weights=counts).cumsum())
