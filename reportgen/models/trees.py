"""The trees of any library in one form, and what the families share in reading theirs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Tree:
    """Arrays by node, the root first. A value at or below the threshold goes left."""

    left: Ints  # negative at a leaf
    right: Ints
    column: Ints
    threshold: Floats
    missing_right: Mask
    value: Floats
    categories: dict[int, Ints] = field(default_factory=dict)  # by node, the codes that it singles out
    margin: int = 0  # which of a multiclass model's margins the tree adds to


@dataclass(frozen=True)
class TreeModel:
    """A margin is (`offsets` + the leaves' values) / `divisor`."""

    trees: Sequence[Tree]
    numbers: Callable[[Any], Floats]  # transformed rows, rounded and coded as the library's trees see them
    offsets: Floats
    step_cost: float  # nanoseconds for one row at one node, in the library's own predict
    divisor: int = 1
    listed_go_right: bool = False
    tolerance: float = 1e-12


def dense(values: Any, dtype: Any = float) -> Floats:
    """A transformer's output, whether a frame, an array or a sparse matrix."""
    if isinstance(values, pd.DataFrame):
        return values.to_numpy(dtype=dtype, na_value=np.nan)
    return np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=dtype)


def category_codes(values: Any, stored_levels: list[Any] | None = None) -> Any:
    """Category columns as their codes: among the model's own levels, if it stores them."""
    if not isinstance(values, pd.DataFrame):
        return values
    coded = values.copy(deep=False)
    for position, (name, column) in enumerate(values.select_dtypes("category").items()):
        codes = (column.cat.set_categories(stored_levels[position]) if stored_levels else column).cat.codes
        coded[name] = np.where(codes < 0, np.nan, codes)
    return coded


def single_precision(values: Any) -> Floats:
    return dense(values, np.float32).astype(float)


def set_bits(words: Any) -> Ints:
    return np.flatnonzero(np.unpackbits(np.array(words, dtype="<u4").view(np.uint8), bitorder="little"))
