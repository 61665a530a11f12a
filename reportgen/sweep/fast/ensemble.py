"""The trees of any library in one layout, and the questions that their nodes ask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask

_MOST_CATEGORY_CELLS = 2**27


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


@dataclass(frozen=True)
class Answers:
    """Which of some rows each question sends left and right, as sets with a bit for each row."""

    sets: np.ndarray  # left, right, left, right...; the first pair holds every row on both sides
    place: Ints  # for each question, its pair


class Ensemble:
    """The nodes of all trees in one list. Many ask the same question, which is then answered only once."""

    def __init__(self, model: TreeModel) -> None:
        trees = model.trees

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        sizes = [len(tree.left) for tree in trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        self.is_leaf, self.value = joined("left") < 0, joined("value").astype(float)
        self.children = (
            np.column_stack([joined("left"), joined("right")]) + np.repeat(self.roots, sizes)[:, None]
        )
        self.margin = np.repeat(np.array([tree.margin for tree in trees], dtype=np.int32), sizes)
        self.margin_count = len(model.offsets)

        listing = [
            root + node for root, tree in zip(self.roots, trees, strict=True) for node in tree.categories
        ]
        self._sides = _sides([codes for tree in trees for codes in tree.categories.values()], model)
        column, threshold, missing_right = (
            joined("column"),
            joined("threshold").astype(float),
            joined("missing_right"),
        )
        threshold[listing] = np.arange(len(listing))  # a split by category has its row in `_sides` instead

        inner = np.flatnonzero(~self.is_leaf)
        self.used_columns, columns = np.unique(column[inner], return_inverse=True)
        self._by_category = np.isin(self.used_columns, column[listing])
        keys = (columns * len(inner) + pd.factorize(threshold[inner])[0]) * 2 + missing_right[inner].astype(
            bool
        )
        self.question = np.zeros(len(self), dtype=np.intp)
        self.question[inner], distinct = pd.factorize(keys, sort=True)
        askers = np.empty(len(distinct), dtype=np.intp)
        askers[self.question[inner]] = inner
        self.question_column = np.searchsorted(self.used_columns, column[askers])
        self._threshold, self._missing_right = threshold[askers], missing_right[askers].astype(bool)

    def __len__(self) -> int:
        return len(self.is_leaf)

    def answers(self, matrix: Floats, columns: Mask) -> Answers:
        """A question about any other column sends every row both ways."""
        everyone = _packed(np.ones((1, len(matrix)), dtype=bool))
        pairs, place, count = [np.stack([everyone, everyone], axis=1)], np.zeros_like(self.question_column), 1
        starts = np.searchsorted(self.question_column, np.arange(len(columns) + 1))
        for column, (start, stop) in enumerate(pairwise(starts)):
            if columns[column]:
                right, same_as = self._go_right(column, slice(start, stop), matrix[:, column].copy())
                pairs.append(np.stack([right ^ everyone, right], axis=1))
                place[start:stop] = count + same_as
                count += len(right)
        return Answers(np.concatenate(pairs).reshape(2 * count, -1), place)

    def _go_right(self, column: int, questions: slice, values: Floats) -> tuple[np.ndarray, Ints]:
        """The distinct sets of rows that one column's questions send right, and each question's set."""
        threshold, missing_right = self._threshold[questions], self._missing_right[questions]
        if self._by_category[column]:
            unlisted = self._sides.shape[1] - 1
            codes = np.where((values >= 0) & (values < unlisted), values, unlisted).astype(int)
            right, same_as = self._sides[threshold.astype(int)].take(codes, axis=1), np.arange(len(threshold))
        else:
            ranks = np.searchsorted(np.sort(values), threshold, side="right")
            _, first, same_as = np.unique(2 * ranks + missing_right, return_index=True, return_inverse=True)
            right, missing_right = values > threshold[first, None], missing_right[first]
        right[:, np.isnan(values)] = missing_right[:, None]
        return _packed(right), same_as


def _packed(members: Mask) -> np.ndarray:
    """Each row of a matrix as 64-bit words."""
    octets = np.zeros((len(members), -(-members.shape[1] // 64) * 8), dtype=np.uint8)
    octets[:, : -(-members.shape[1] // 8)] = np.packbits(members, axis=1)
    return octets.view(np.uint64)


def _sides(lists: Sequence[Ints], model: TreeModel) -> Mask:
    """Whether each list sends each code right. The last column stands for any other code."""
    width = max((int(np.max(codes, initial=0)) for codes in lists), default=0) + 2
    if len(lists) * width > _MOST_CATEGORY_CELLS:
        raise MemoryError("The category codes are too large to tabulate.")
    sides = np.full((len(lists), width), not model.listed_go_right)
    for side, codes in zip(sides, lists, strict=True):
        side[codes] = model.listed_go_right
    return sides
