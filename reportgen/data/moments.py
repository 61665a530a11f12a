"""Sums over rows of their group probabilities, from which every estimate and its error can be computed.

With b a row's probabilities and w its weight, each moment is the matrix Σ wᵖ vᵠ b bᵀ for some quantity v.
As b sums to 1, a row of that matrix sums to Σ wᵖ vᵠ b. Moments add up, so partitions can be counted apart.
"""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints

Quantity = Literal["score", "residual", "absolute_error"]
_QUANTITIES: tuple[Quantity, ...] = ("score", "residual", "absolute_error")
_ROWS_AT_ONCE = 20_000


class Moment(NamedTuple):
    weight_power: int
    quantity: Quantity = "score"
    power: int = 0


MOMENTS = (
    *(Moment(p) for p in (0, 1, 2)),
    *(Moment(p, quantity, q) for quantity in _QUANTITIES for p in (1, 2) for q in (1, 2)),
)


def moments_by(
    cells: Ints, count: int, probabilities: Floats, weights: Floats, scores: Floats, target: Floats | None
) -> Floats:
    """`count` cells by `MOMENTS`, by groups, by groups. `cells` has each row's cell."""
    width = probabilities.shape[1]
    residuals = np.zeros(len(scores)) if target is None else np.nan_to_num(target - scores)
    values = {"score": scores, "residual": residuals, "absolute_error": np.abs(residuals)}
    sums, order = np.zeros((count, len(MOMENTS), width**2)), np.argsort(cells, kind="stable")
    for first in range(0, len(order), _ROWS_AT_ONCE):
        rows = order[first : first + _ROWS_AT_ONCE]
        chances, weight = probabilities[rows], weights[rows]
        chosen = {name: column[rows] for name, column in values.items()}
        products = (chances[:, :, None] * chances[:, None, :]).reshape(len(rows), -1)
        factors = np.array([weight**one.weight_power * chosen[one.quantity] ** one.power for one in MOMENTS])
        starts = np.flatnonzero(np.diff(cells[rows], prepend=-1))
        for start, end in pairwise([*starts, len(rows)]):
            sums[cells[rows[start]]] += factors[:, start:end] @ products[start:end]
    return sums.reshape(count, len(MOMENTS), width, width)


def moment(moments: Floats, which: Moment) -> Floats:
    """Cells by groups by groups."""
    return moments[:, MOMENTS.index(which)]
