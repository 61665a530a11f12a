"""Names for the array types used throughout."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def sums_by(bins: Ints, values: Floats, count: int = 0) -> Floats:
    """The sum of `values` in each of at least `count` bins."""
    return np.bincount(bins, values, count).astype(float, copy=False)
