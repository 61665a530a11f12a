"""Kamiran and Calders' weights, which make the outcome independent of the group in the training rows."""

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.data.groups import Grouping

# Past this, a few rows of a rare group and outcome would decide the fit.
_MOST_WEIGHT = 50.0


def reweighing(grouping: Grouping, outcome: Mask, weights: Floats, power: float) -> Floats:
    """For each row, P(group) P(outcome) / P(group and outcome), to a power. An unknown group gets 1."""
    cells = grouping.sums_by(outcome.astype(np.intp), weights, 2)
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / (cells.sum() or 1)
    factors = np.divide(expected, cells, out=np.ones_like(cells), where=cells > 0) ** power
    by_outcome = grouping.membership() @ factors.clip(1 / _MOST_WEIGHT, _MOST_WEIGHT)
    return np.where(grouping.known(), np.where(outcome, by_outcome[:, 1], by_outcome[:, 0]), 1.0)
